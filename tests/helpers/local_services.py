"""Runs services of the local plane through the real driver and supervisord, without a cluster."""

from contextlib import contextmanager
from dataclasses import replace
from uuid import uuid4

from chandlery.adapters.home import Home
from chandlery.adapters.tools import ensure_installed
from chandlery.contract.kinds.service_status import EffectiveConfiguration
from chandlery.controller import passwords
from chandlery.controller.families.registry import FAMILIES, build_local_plane
from chandlery.controller.planes.interface import BackupSource, Engine, EngineId
from chandlery.controller.planes.local.layout import EngineLayout
from chandlery.stack import daemon
from tests.helpers import catalog
from tests.helpers.stack import temporary_folder
from tests.helpers.waiting import eventually


@contextmanager
def running_plane():
    with temporary_folder() as folder, daemon.run_supervisord(home := Home(folder)):
        yield build_local_plane("local", home)


class LocalService:
    """One engine on the local plane. Leaving its `with` block removes it."""

    def __init__(self, plane, plan, parameters, settings=None, instances=1):
        family = plan.partition("-")[0]
        self.plane, self.driver = plane, plane.drivers[family]
        server = FAMILIES[family].server if FAMILIES[family].server_class else None
        spec = catalog.plan(plan).spec
        configuration = EffectiveConfiguration(
            engine_version=self.driver.resolve_release(spec.engine_version),
            instances=instances,
            cpu="1",
            memory="1Gi",
            storage="5Gi",
            deletion_policy="Delete",
            parameters=parameters,
            settings=settings or {},
        )
        name = EngineId("shop", family, str(uuid4()))
        secrets = self.driver.generate_secrets(family)
        self.engine = Engine(name, configuration, spec, secrets, provisioned=False)
        ensure_installed(server.toolsets if server else ())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        eventually(lambda: self.driver.remove(self.engine.id))

    @property
    def layout(self):
        return EngineLayout(self.plane, self.engine)

    def observe(self):
        return self.driver.converge(self.engine)

    def ready(self):
        def converged():
            self.seen = self.observe()
            assert self.seen.serving, self.seen.pending_message
            assert not self.seen.pending_message
            return True

        eventually(converged)
        self.engine = replace(self.engine, provisioned=True)
        return self

    def configure(self, **changes):
        changed = self.engine.configuration.model_copy(update=changes)
        self.engine = replace(self.engine, configuration=changed)

    def login(self, role=0, endpoint=0):
        """Returns the keys of a delivered Secret."""
        credential, endpoint = self.seen.credentials[role], self.seen.endpoints[endpoint]
        return self.driver.connection_values(self.engine, credential, endpoint)

    def rotate(self):
        credential, new = self.seen.credentials[0], passwords.generate()
        eventually(lambda: self.driver.logins.set_password(self.engine, credential, new))
        secrets = {**self.engine.secrets, passwords.secret_key(credential.role): new}
        self.engine = replace(self.engine, secrets=secrets)

    def back_up(self):
        name = f"backup-{uuid4().hex[:8]}"
        eventually(lambda: self.driver.backups.back_up(self.engine, name))
        return BackupSource(self.engine.id, name, "")

    def drill(self, backup):
        eventually(lambda: self.driver.backups.run_drill(self.engine, backup))
        eventually(lambda: self.driver.backups.clean_up_drill(self.engine))

    def restore(self, backup):
        eventually(lambda: self.driver.backups.restore_data(self.engine, backup, None, "restored"))
        self.configure(data_id="restored")
        return self.ready()

    def pid(self, part):
        return self.plane.supervisor.state(self.layout.program_name(part)).pid
