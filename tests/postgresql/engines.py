"""Real engines under the local driver and a supervisord, with no cluster and no controller."""

import uuid
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import psycopg

from chandlery.adapters.files import make_folder
from chandlery.adapters.home import Home
from chandlery.adapters.tools import ETCD, ensure_installed
from chandlery.controller import passwords
from chandlery.controller.families.postgresql.local import barman
from chandlery.controller.families.postgresql.local.connection import connect
from chandlery.controller.families.postgresql.local.driver import PostgresqlLocalDriver
from chandlery.controller.families.postgresql.local.layout import PostgresqlLayout
from chandlery.controller.families.postgresql.local.releases import tools_for
from chandlery.controller.planes.interface import BackupSource, Engine, EngineId
from chandlery.controller.planes.local.plane import LocalPlane
from chandlery.stack.daemon import run_supervisord
from tests.helpers import catalog, manifests
from tests.helpers.stack import temporary_folder
from tests.helpers.waiting import eventually


class Machine:
    def __init__(self, folder):
        self.home, self._running = Home(folder), ExitStack()

    def start(self):
        self._running.enter_context(run_supervisord(self.home))
        self.plane = LocalPlane("local", self.home, [PostgresqlLocalDriver])
        self.driver = self.plane.drivers["postgresql"]

    def stop(self):
        self._running.close()


@contextmanager
def machine(subfolder=""):
    with temporary_folder() as folder:
        running = Machine(make_folder(folder / subfolder, 0o711) if subfolder else folder)
        running.start()
        try:
            yield running
        finally:
            running.stop()


class Service:
    """A service that is driven through the steps that the controller would take."""

    def __init__(self, machine, plan="postgresql-development", release="17.10", **parameters):
        ensure_installed([ETCD, tools_for(release), barman.TOOLS])
        self.machine, name = machine, manifests.unique("db")
        status = catalog.running_service(name, plan, parameters=parameters).status
        self.engine = Engine(
            EngineId("acme-shop", name, str(uuid.uuid4())),
            status.effective_configuration.model_copy(update={"engine_version": release}),
            status.pins.plan,
            machine.driver.generate_secrets(name),
            provisioned=False,
        )

    @property
    def driver(self):
        return self.machine.driver

    @property
    def layout(self):
        return PostgresqlLayout(self.machine.plane, self.engine)

    def observe(self):
        return self.driver.converge(self.engine)

    def converge(self, **changes):
        """Returns the first observation that matches the changed configuration."""
        configuration = self.engine.configuration.model_copy(update=changes)
        self.engine = replace(self.engine, configuration=configuration, converged=False)

        def matching():
            observed = self.observe()
            assert not observed.pending_message, observed.pending_message
            return observed

        observed = eventually(matching)
        self.engine = replace(self.engine, provisioned=True, converged=True)
        return observed

    def remove(self):
        eventually(lambda: self.driver.remove(self.engine.id))

    def connect(self, role="owner", password=None, endpoint="read-write"):
        parameters = self.engine.configuration.parameters
        return psycopg.connect(
            host="localhost",
            port=self.layout.port(endpoint),
            dbname=parameters["database"],
            user=parameters["owner"] if role == "owner" else role,
            password=password or self.engine.secrets[passwords.secret_key(role)],
            sslmode="require",
            autocommit=True,
        )

    def sql(self, statement, role="owner"):
        with self.connect(role) as connection:
            return rows(connection, statement)

    def as_superuser(self, statement, database=None):
        with connect(self.layout, dbname=database or self.layout.database) as connection:
            return rows(connection, statement)

    def add_user(self, name, access):
        secrets = {**self.engine.secrets, passwords.secret_key(name): passwords.generate()}
        self.engine = replace(self.engine, secrets=secrets)
        assert self.driver.logins.ensure_user(
            self.engine, name, secrets[passwords.secret_key(name)], access
        )

    def back_up(self):
        name = manifests.unique("backup")
        self.last_backup = eventually(lambda: self.driver.backups.back_up(self.engine, name))
        return BackupSource(self.engine.id, name, self.engine.configuration.data_id)

    def restore(self, source, target_time=None):
        data_id = str(uuid.uuid4())
        eventually(
            lambda: self.driver.backups.restore_data(self.engine, source, target_time, data_id)
        )
        return self.converge(data_id=data_id)

    def upgrade(self, release):
        ensure_installed([tools_for(release)])
        data_id = str(uuid.uuid4())
        self.converge(offline=True)
        eventually(lambda: self.driver.major_upgrade.upgrade_data(self.engine, release, data_id))
        return self.converge(offline=False, engine_version=release, data_id=data_id)


def rows(connection, statement):
    """Returns the rows of the last of the statements."""
    cursor = connection.execute(statement)
    while cursor.nextset():
        pass
    return cursor.fetchall() if cursor.description else None
