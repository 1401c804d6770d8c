"""The base of MySQL's and MariaDB's workloads: everything but their operators' own objects."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from chandlery.contract.kinds.service_status import ServiceCredential, ServiceEndpoint
from chandlery.contract.kinds.user import UserAccess
from chandlery.contract.meta import ApiType, Json
from chandlery.controller.families.mysql.blueprint import OWNER, OWNER_USERNAME, READONLY
from chandlery.controller.families.mysql.connection import build_connection_details
from chandlery.controller.families.mysql.kubernetes import accounts, backups, jobs, settings
from chandlery.controller.planes.interface import Engine
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec
from chandlery.controller.planes.kubernetes.live_objects import LiveObjects
from chandlery.controller.planes.kubernetes.objects import is_job_complete, job_failure_message
from chandlery.controller.planes.kubernetes.stateful import poll_backup_job, restore_job_name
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
    """SQL that makes a member's next read wait until it has caught up with the primary."""
    per_member_statements: Sequence[str] = ()
    """Statements that are not replicated."""
    server_kind: ApiType

    def build_server_manifests(self, instance: InstanceSpec) -> list[Json]:
        """Builds the operator's objects, with their Secrets and Services."""
        raise NotImplementedError

    def observe_servers(self, instance: InstanceSpec, live: LiveObjects) -> ObservedState:
        """Observes the members. `logins_applied` covers only the operator's part of the logins."""
        raise NotImplementedError

    def build_job_client(self, instance: InstanceSpec) -> jobs.MySqlJobClient:
        raise NotImplementedError

    def build_backup_tools(self, instance: InstanceSpec) -> backups.MySqlBackupTools:
        raise NotImplementedError

    def first_volume(self, instance: InstanceSpec) -> backups.MemberVolume:
        raise NotImplementedError

    def build_account_statements(self, instance: InstanceSpec) -> Sequence[str]:
        return ()

    def build_manifests(self, instance: InstanceSpec) -> list[Json]:
        servers = self.build_server_manifests(instance)
        client, files = self.build_job_client(instance), self._build_login_files(instance)
        return [*servers, *jobs.build_logins_manifests(instance, client, files)]

    def manifests_to_apply(self, instance: InstanceSpec, live: LiveObjects) -> list[Json]:
        """Returns only the restore's manifests until the first volume is filled, then the rest."""
        if not self._is_restoring(instance, live):
            return self.build_manifests(instance)
        return self.build_restore_manifests(instance)

    def build_restore_manifests(self, instance: InstanceSpec) -> list[Json]:
        assert instance.origin is not None
        client, volume = self.build_job_client(instance), self.first_volume(instance)
        tools = self.build_backup_tools(instance)
        return backups.build_restore_manifests(instance, client, tools, instance.origin, volume)

    def _is_restoring(self, instance: InstanceSpec, live: LiveObjects) -> bool:
        if instance.is_serving or not instance.origin or live.get(self.server_kind, instance.name):
            return False
        return not is_job_complete(live, restore_job_name(instance))

    def read_login_parameters(self, instance: InstanceSpec, live: LiveObjects) -> Json:
        if not live.get(self.server_kind, instance.name):  # A copy has no logins while it loads.
            return {}
        return {"database": accounts.read_database_name(live)}

    def observe(self, instance: InstanceSpec, live: LiveObjects) -> ObservedState:
        if self._is_restoring(instance, live):
            failure = job_failure_message(live, restore_job_name(instance))
            return ObservedState(pending_message="Loading the backup.", failure=failure)
        observed = self.observe_servers(instance, live)
        job = jobs.logins_job_name(instance, self._build_login_files(instance))
        applied = observed.logins_applied and is_job_complete(live, job)
        observed = replace(observed, logins_applied=applied)
        failure = job_failure_message(live, job)
        if not instance.is_serving:
            return replace(observed, failure=failure)
        if failure and not (observed.pending_message or instance.engine.provisioned):
            return replace(observed, pending_message=f"The logins Job failed: {failure}")
        return observed

    def poll_backup(
        self, instance: InstanceSpec, name: str, live: LiveObjects
    ) -> CompletedBackup | None:
        return poll_backup_job(live, backups.backup_job_name(instance, name))

    def username(self, engine: Engine, role: str) -> str:
        return OWNER_USERNAME if role == OWNER else role

    def connection_values(
        self, engine: Engine, credential: ServiceCredential, endpoint: ServiceEndpoint
    ) -> dict[str, str]:
        return build_connection_details(engine, credential, endpoint, self.jdbc_url_template)

    def settings_problem(self, engine: Engine) -> str | None:
        return settings.find_problem(engine.configuration.settings, self.collations, self.sql_modes)

    def _build_login_files(self, instance: InstanceSpec) -> dict[str, str]:
        return accounts.build_login_files(
            instance,
            self.build_account_statements(instance),
            self.sync_statement,
            self.per_member_statements,
        )
