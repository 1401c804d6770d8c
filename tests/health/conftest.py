"""Real engines under the local drivers, with no cluster around them."""

from dataclasses import replace
from uuid import uuid4

import pytest

from chandlery.adapters.home import Home
from chandlery.adapters.tools import find_system_program
from chandlery.contract.kinds import ManagedService
from chandlery.contract.rules.placement import Reservations, admit
from chandlery.contract.rules.service_specs import to_effective_configuration
from chandlery.controller.families.registry import build_local_plane
from chandlery.controller.planes.failures import diagnose_log
from chandlery.controller.planes.interface import DriverError, Engine, EngineId
from chandlery.stack import daemon
from tests.conformance.clients import CLASSES
from tests.helpers import catalog, manifests
from tests.helpers.stack import temporary_folder
from tests.helpers.waiting import eventually


class BareEngine:
    """An engine with one row in it, which the test drives in place of the reconcilers."""

    def __init__(self, plane, class_name, plan=None):
        default_plan, self.client = CLASSES[class_name]
        if missing := [
            program for program in self.client.needs if not find_system_program(program)
        ]:
            pytest.skip(f"This system has no {missing[0]}. scripts/test installs it on Debian.")
        manifest = manifests.service("db", plan or default_plan, classRef={"name": class_name})
        spec = ManagedService.parse(catalog.stored(manifest)).spec
        admission = admit(spec, "acme-shop", catalog.snapshot(), Reservations())
        self.plane, self.driver = plane, plane.drivers[admission.pins.family]
        configuration = to_effective_configuration(admission.resolved)
        configuration.engine_version = self.driver.resolve_release(configuration.engine_version)
        self.engine = Engine(
            EngineId("acme-shop", "db", str(uuid4())),
            configuration,
            admission.pins.plan,
            self.driver.generate_secrets("db"),
            provisioned=False,
        )

    def start(self):
        observed = self.until(lambda observed: observed.serving and not observed.pending_message)
        self.engine = replace(self.engine, provisioned=True)
        self.credential, self.endpoint = observed.credentials[0], observed.endpoints[0]
        self.client.prepare(self.login())
        self.client.write(self.login(), "first")
        return self

    def until(self, predicate):
        def check():
            try:
                observed = self.driver.converge(self.engine)
            except DriverError as error:  # The reconciler would try again too.
                raise AssertionError(error) from error
            assert predicate(observed), observed.pending_message
            return observed

        return eventually(check)

    def failure(self):
        """Returns the failure that the service's reconciler would record."""
        try:
            return self.driver.converge(self.engine).member_failure
        except (DriverError, OSError) as error:
            return diagnose_log("db", str(error))

    def login(self, password=None):
        """Returns the delivered Secret's values, optionally with another password."""
        engine = self.with_secrets(password=password) if password else self.engine
        return self.driver.connection_values(engine, self.credential, self.endpoint)

    def with_secrets(self, **values):
        changes = {f"{self.credential.role}-{suffix}": value for suffix, value in values.items()}
        secrets = {key: value for key, value in (self.engine.secrets | changes).items() if value}
        return replace(self.engine, secrets=secrets)

    def accepts(self, password):
        try:
            return self.client.read(self.login(password)) == ["first"]
        except self.client.errors:
            return False

    def configure(self, **values):
        configuration = self.engine.configuration.model_copy(update=values)
        self.engine = replace(self.engine, configuration=configuration)


@pytest.fixture(scope="module")
def plane():
    with temporary_folder() as folder, pytest.MonkeyPatch.context() as patch:
        # The drivers' jobs find the home by it.
        patch.setenv("CHANDLERY_HOME", str(folder / "home"))
        with daemon.run_supervisord(home := Home(folder / "home")):
            patch.undo()
            yield build_local_plane("local", home)


@pytest.fixture
def bare_engine(plane):
    engines = []

    def make(class_name, plan=None):
        engines.append(BareEngine(plane, class_name, plan))
        return engines[-1]

    yield make
    for db in engines:
        eventually(lambda db=db: db.driver.remove(db.engine.id))
