"""Runs the local plane's own jobs and servers, without a supervisor or an API server."""

import ssl
from contextlib import contextmanager
from itertools import count

import pymysql

from chandlery.adapters.home import Home
from chandlery.adapters.tools import ensure_installed
from chandlery.contract.kinds.service_status import EffectiveConfiguration
from chandlery.contract.kinds.user import UserAccess
from chandlery.contract.names import USER_ROLE_PREFIX
from chandlery.controller import passwords
from chandlery.controller.families.registry import FAMILIES
from chandlery.controller.planes.credentials import generate_secrets, get_password
from chandlery.controller.planes.interface import Engine, EngineId
from chandlery.controller.planes.local import jobs
from chandlery.controller.planes.local.layout import EngineLayout
from chandlery.controller.planes.local.logins import list_logins
from chandlery.controller.planes.local.plane import LocalPlane, remove_tree
from chandlery.controller.planes.logins import ADMIN_LOGIN
from tests.helpers import catalog


class Machine:
    def __init__(self, folder, family):
        self.family, self.server = family, FAMILIES[family].server
        self.plane, self.numbers = LocalPlane("", Home(folder), []), count()

    def engine(self, database, users, settings):
        configuration = EffectiveConfiguration(
            engine_version=self.server.version_series,
            instances=1,
            cpu="1",
            memory="256Mi",
            storage="1Gi",
            parameters={"database": database},
            deletion_policy="Delete",
            settings=settings,
        )
        secrets = generate_secrets("db", [ADMIN_LOGIN, *self.server.roles])
        for name in users:
            role = USER_ROLE_PREFIX + name
            secrets |= passwords.login_entries(
                role, role=role, username=name, password=f"of-{name}", access=UserAccess.READ_WRITE
            )
        plan = catalog.plan(f"{self.family}-development").spec
        identity = EngineId("shop", "db", str(next(self.numbers)))
        return Engine(identity, configuration, plan, secrets, provisioned=True)

    @contextmanager
    def service(self, database="app", backup=None, users=(), **settings):
        """Yields a running service: an empty one, or one restored from `backup`."""
        engine = self.engine(database, users, settings)
        ensure_installed(self.server.toolsets)
        layout = EngineLayout(self.plane, engine)
        try:
            complete = layout.root / "incoming" / "whole"
            spec = jobs.LocalJobSpec(self.family, engine, complete, "incoming", backup)
            jobs.run_job(spec, self.server, self.plane)
            complete.rename(layout.make_engine_folder(layout.member_folder(1)) / "data")
            layout.write_tls_files()
            with jobs._scratch_server(self.server, layout):
                self.server.reconcile(layout)
                self.server.apply_logins(layout, list_logins(layout, self.server.roles))
                yield Service(self, layout)
        finally:
            remove_tree(layout.root)


class Service:
    def __init__(self, machine, layout):
        self.machine, self.server, self.layout = machine, machine.server, layout
        self.family = machine.family

    def password(self, role):
        return get_password(self.layout.engine, role)

    def connect(self, username="app", secret=None, **options):
        return pymysql.connect(
            host="localhost",
            port=self.layout.member_port(1),
            user=username,
            password=secret or self.password("owner" if username == "app" else username),
            ssl=ssl.create_default_context(cadata=self.layout.engine.secrets["ca.crt"]),
            autocommit=True,
            **{"database": self.layout.database} | options,
        )

    def query(self, *statements, **options):
        """Runs the statements in one session, and returns the last one's rows."""
        with self.connect(**options) as connection, connection.cursor() as cursor:
            for statement in statements:
                cursor.execute(statement)
            return cursor.fetchall()

    def empty(self):
        self.query("DROP DATABASE IF EXISTS app", "CREATE DATABASE app", database=None)

    def back_up(self):
        machine, engine = self.machine, self.layout.engine
        target = machine.plane.prepare_backup(engine.id, f"backup-{next(machine.numbers)}")
        jobs.run_job(jobs.LocalJobSpec(self.family, engine, target), self.server, machine.plane)
        return target
