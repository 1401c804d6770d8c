"""Where MySQL and MariaDB agree on Kubernetes: all but their operators' own objects."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from chandlery.contract.kinds.service_status import ServiceCredential, ServiceEndpoint
from chandlery.contract.kinds.user import UserAccess
from chandlery.contract.meta import ApiType, Json
from chandlery.controller.families.mysql.blueprint import (
    OWNER,
    OWNER_USERNAME,
    READONLY,
)
from chandlery.controller.families.mysql.connection import build_connection_details
from chandlery.controller.families.mysql.kubernetes import accounts, backups, jobs, settings
from chandlery.controller.planes.interface import Engine
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec
from chandlery.controller.planes.kubernetes.live_objects import LiveObjects
from chandlery.controller.planes.kubernetes.objects import is_job_complete, job_failure_message
from chandlery.controller.planes.kubernetes.stateful import poll_backup_job
from chandlery.controller.planes.kubernetes.workload import CompletedBackup, ObservedState, Workload
from chandlery.controller.planes.logins import ADMIN_LOGIN


class BaseMySqlWorkload(Workload):
    roles = {OWNER: None, READONLY: UserAccess.READ_ONLY}
    internal_roles = (ADMIN_LOGIN,)
    tls_negotiation = "mysql"
    jdbc_url_template: str
    collations: Collection[str]
    sql_modes: Collection[str]
    sync_statement: str
    """Makes a member's next read wait for all that the primary has done."""
    per_member_statements: Sequence[str] = ()
    """Statements that are not replicated."""
    server_kind: ApiType

    def build_server_manifests(self, site: InstanceSpec) -> list[Json]:
        """The operator's objects, with their Secrets and Services."""
        raise NotImplementedError

    def observe_servers(self, site: InstanceSpec, live: LiveObjects) -> ObservedState:
        """`has_logins` is of the operator's part in them."""
        raise NotImplementedError

    def build_job_client(self, site: InstanceSpec) -> jobs.MySqlJobClient:
        raise NotImplementedError

    def build_backup_tools(self, site: InstanceSpec) -> backups.MySqlBackupTools:
        raise NotImplementedError

    def first_volume(self, site: InstanceSpec) -> backups.MemberVolume:
        raise NotImplementedError

    def build_account_statements(self, site: InstanceSpec) -> Sequence[str]:
        return ()

    def build_manifests(self, site: InstanceSpec) -> list[Json]:
        return [
            *self.build_server_manifests(site),
            *jobs.build_logins_manifests(
                site, self.build_job_client(site), self._build_login_files(site)
            ),
        ]

    def manifests_to_apply(self, site: InstanceSpec, live: LiveObjects) -> list[Json]:
        """A copy's servers come only once its first volume is filled."""
        if not self._is_restoring(site, live):
            return self.build_manifests(site)
        return self.build_restore_manifests(site)

    def build_restore_manifests(self, site: InstanceSpec) -> list[Json]:
        assert site.origin is not None
        client, volume = self.build_job_client(site), self.first_volume(site)
        return backups.build_restore_manifests(
            site, client, self.build_backup_tools(site), site.origin, volume
        )

    def _is_restoring(self, site: InstanceSpec, live: LiveObjects) -> bool:
        if site.is_serving or site.origin is None or live.get(self.server_kind, site.name):
            return False
        return not is_job_complete(live, backups.restore_job_name(site))

    def read_login_parameters(self, site: InstanceSpec, live: LiveObjects) -> Json:
        if not live.get(self.server_kind, site.name):  # A copy has no logins while it loads.
            return {}
        return {"database": accounts.read_database_name(live)}

    def observe(self, site: InstanceSpec, live: LiveObjects) -> ObservedState:
        if self._is_restoring(site, live):
            failure = job_failure_message(live, backups.restore_job_name(site))
            return ObservedState(pending_message="Loading the backup.", failure=failure)
        sight = self.observe_servers(site, live)
        logins = jobs.logins_job_name(site, self._build_login_files(site))
        sight = replace(
            sight, logins_applied=sight.logins_applied and is_job_complete(live, logins)
        )
        refused = job_failure_message(live, logins)
        if site.is_serving:
            stuck = refused and not (sight.pending_message or site.engine.provisioned)
            return (
                replace(sight, pending_message=f"Its logins failed: {refused}") if stuck else sight
            )
        return replace(sight, failure=refused)

    def poll_backup(
        self, site: InstanceSpec, name: str, live: LiveObjects
    ) -> CompletedBackup | None:
        return poll_backup_job(live, backups.backup_job_name(site, name))

    def username(self, engine: Engine, role: str) -> str:
        return OWNER_USERNAME if role == OWNER else role

    def connection_values(
        self, engine: Engine, credential: ServiceCredential, endpoint: ServiceEndpoint
    ) -> dict[str, str]:
        return build_connection_details(engine, credential, endpoint, self.jdbc_url_template)

    def settings_problem(self, engine: Engine) -> str | None:
        return settings.find_problem(engine.configuration.settings, self.collations, self.sql_modes)

    def _build_login_files(self, site: InstanceSpec) -> dict[str, str]:
        return accounts.build_login_files(
            site,
            self.build_account_statements(site),
            self.sync_statement,
            self.per_member_statements,
        )
