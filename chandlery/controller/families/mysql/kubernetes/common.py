"""Where MySQL and MariaDB agree on Kubernetes: all but their operators' own objects."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.service_status import Credential, Endpoint
from chandlery.contract.kinds.user import Access
from chandlery.contract.meta import ApiType, Json
from chandlery.controller.families.mysql.blueprint import (
    OWNER,
    OWNER_NAME,
    READONLY,
    SYSTEM_DATABASES,
)
from chandlery.controller.families.mysql.kubernetes import accounts, backups, jobs, settings
from chandlery.controller.families.shared.schemas import BACKUP_POLICY, group, identifier
from chandlery.controller.planes.credentials import delivered
from chandlery.controller.planes.interface import DriverError, Engine
from chandlery.controller.planes.kubernetes.live import Live
from chandlery.controller.planes.kubernetes.objects import job_done, job_failure
from chandlery.controller.planes.kubernetes.site import Site
from chandlery.controller.planes.kubernetes.workload import Sight, Taken, Workload
from chandlery.controller.planes.logins import ADMIN


def on_kubernetes(local: Blueprint, schema: Json, **changes: object) -> Blueprint:
    """Without the names that the operators use. `schema` is that of its settings."""
    own = local.parameters["properties"]["database"]
    database = own | identifier(
        own["title"], own["description"], SYSTEM_DATABASES, reserved_prefix="mysql_innodb"
    )
    taken = (ADMIN, jobs.ROOT, "public", "localroot", "healthcheck")
    shared = {
        "parameters": group(database=database, settings=schema, backup=group(**BACKUP_POLICY)),
        "usernames": identifier("Username", "", taken, reserved_prefix="mysql", length=32),
    }
    return local.model_copy(update=shared | changes)


class SqlWorkload(Workload):
    roles = {OWNER: None, READONLY: Access.READ_ONLY}
    internal_roles = (ADMIN,)
    tls_negotiation = "mysql"
    jdbc_url_template: str
    collations: Collection[str]
    sql_modes: Collection[str]
    sync_statement: str
    """Makes a member's next read wait for all that the primary has done."""
    per_member_statements: Sequence[str] = ()
    """Statements that are not replicated."""
    server_kind: ApiType

    def build_server_manifests(self, site: Site) -> list[Json]:
        """The operator's objects, with their Secrets and Services."""
        raise NotImplementedError

    def observe_servers(self, site: Site, live: Live) -> Sight:
        """`has_logins` is of the operator's part in them."""
        raise NotImplementedError

    def build_job_client(self, site: Site) -> jobs.Client:
        raise NotImplementedError

    def build_backup_tools(self, site: Site) -> backups.Programs:
        raise NotImplementedError

    def first_volume(self, site: Site) -> backups.Volume:
        raise NotImplementedError

    def build_account_statements(self, site: Site) -> Sequence[str]:
        return ()

    def build_manifests(self, site: Site) -> list[Json]:
        return [
            *self.build_server_manifests(site),
            *jobs.logins(site, self.build_job_client(site), self._build_login_files(site)),
        ]

    def manifests_to_apply(self, site: Site, live: Live) -> list[Json]:
        """A copy's servers come only once its first volume is filled."""
        if not self._is_restoring(site, live):
            return self.build_manifests(site)
        return self.build_restore_manifests(site)

    def build_restore_manifests(self, site: Site) -> list[Json]:
        assert site.origin is not None
        client, volume = self.build_job_client(site), self.first_volume(site)
        return backups.load(site, client, self.build_backup_tools(site), site.origin, volume)

    def _is_restoring(self, site: Site, live: Live) -> bool:
        if site.is_serving or site.origin is None or live.get(self.server_kind, site.name):
            return False
        return not job_done(live, backups.load_name(site))

    def read_login_parameters(self, site: Site, live: Live) -> Json:
        if not live.get(self.server_kind, site.name):  # A copy has no logins while it loads.
            return {}
        return {"database": accounts.database_in(live)}

    def observe(self, site: Site, live: Live) -> Sight:
        if self._is_restoring(site, live):
            failure = job_failure(live, backups.load_name(site))
            return Sight(pending_message="Loading the backup.", failure=failure)
        sight = self.observe_servers(site, live)
        logins = jobs.logins_name(site, self._build_login_files(site))
        sight = replace(sight, logins_applied=sight.logins_applied and job_done(live, logins))
        refused = job_failure(live, logins)
        if site.is_serving:
            stuck = refused and not (sight.pending_message or site.engine.provisioned)
            return (
                replace(sight, pending_message=f"Its logins failed: {refused}") if stuck else sight
            )
        return replace(sight, failure=refused)

    def poll_backup(self, site: Site, name: str, live: Live) -> Taken | None:
        job = backups.dump_name(site, name)
        if failure := job_failure(live, job):
            raise DriverError(failure)
        return Taken() if job_done(live, job) else None

    def username(self, engine: Engine, role: str) -> str:
        return OWNER_NAME if role == OWNER else role

    def connection_values(
        self, engine: Engine, credential: Credential, endpoint: Endpoint
    ) -> dict[str, str]:
        address, database = endpoint.addresses[0], engine.configuration.parameters["database"]
        return delivered(engine, credential, address, "mysql", f"/{database}") | {
            "database": database,
            "tls": "verify-full",
            "jdbcUrl": self.jdbc_url_template.format(f"{address.host}:{address.port}/{database}"),
        }

    def settings_problem(self, engine: Engine) -> str | None:
        return settings.problem(engine.configuration.settings, self.collations, self.sql_modes)

    def _build_login_files(self, site: Site) -> dict[str, str]:
        return accounts.files(
            site,
            self.build_account_statements(site),
            self.sync_statement,
            self.per_member_statements,
        )
