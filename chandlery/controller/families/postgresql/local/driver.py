"""PostgreSQL's driver on the local data plane: reconciles Patroni, nginx and PgBouncer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from chandlery.adapters.ports import is_port_free
from chandlery.adapters.supervisor import Program, ProgramState
from chandlery.adapters.tools import ETCD, find_system_program
from chandlery.contract.kinds.common import Capability
from chandlery.contract.kinds.service_status import Member, ServiceCredential
from chandlery.contract.kinds.user import UserAccess
from chandlery.controller.families.postgresql import credentials
from chandlery.controller.families.postgresql.blueprint import BLUEPRINT, READ_ONLY, READ_WRITE
from chandlery.controller.families.postgresql.local import (
    archive,
    backup,
    barman,
    data_replacement,
    failures,
    inspection,
    logins,
    maintenance,
    members,
    metrics,
    observation,
    passwd,
    patroni,
    patroni_api,
    pooler,
    releases,
    rollout,
    shutdown,
    sql,
    storage,
    tenant_access,
    tuning,
)
from chandlery.controller.families.postgresql.local.coordinator import Coordinator
from chandlery.controller.families.postgresql.local.dump import PostgresqlDumps
from chandlery.controller.families.postgresql.local.layout import PostgresqlLayout
from chandlery.controller.families.postgresql.local.reload import signal_reload
from chandlery.controller.planes.interface import (
    BackupSource,
    Driver,
    DriverError,
    Engine,
    EngineId,
    FinishedBackup,
    InspectionResult,
    MetricReading,
    Observation,
    RecoveryWindow,
)
from chandlery.controller.planes.local import memory_kills, nginx_proxy
from chandlery.controller.planes.local.exposure import LocalExposure
from chandlery.controller.planes.local.layout import EngineLayout, member_part
from chandlery.controller.planes.local.plane import LocalPlane
from chandlery.controller.planes.local.storage_guard import StorageGuard


class PostgresqlLocalDriver(Driver):
    storage_limits: StorageGuard
    blueprint = BLUEPRINT
    version_series = releases.VERSION_SERIES
    resolve_release = staticmethod(releases.resolve_release)
    generate_secrets = staticmethod(credentials.generate_secrets)
    connection_values = staticmethod(credentials.connection_values)

    def __init__(self, plane: LocalPlane) -> None:
        self._plane = plane
        # Not Kubernetes' etcd: engines hold its keys, and must go on when the cluster is down.
        self._etcd = Coordinator.for_home(plane.home)
        self._maintenance: dict[EngineId, maintenance.DatabaseMaintenance] = {}
        self.logins = self.break_glass = _Logins(plane)
        self.backups = self.major_upgrade = _Backups(plane)
        self.archive = self.backup_cleanup = _Archive(plane)
        self.downloads = self.switchover = self
        self.storage_limits = StorageGuard(plane, storage.PostgresqlStorageEnforcer(plane))
        self.dumps = PostgresqlDumps(plane)
        self.exposure = LocalExposure(plane, self, releases.DEFAULT_TOOLS)

    @property
    def capabilities(self) -> list[Capability]:
        pooling = [Capability.CONNECTION_POOLER] if find_system_program(pooler.PROGRAM) else []
        return [Capability.POINT_IN_TIME_RECOVERY, Capability.BREAK_GLASS, *pooling]

    def converge(self, engine: Engine) -> Observation:
        layout = PostgresqlLayout(self._plane, engine)
        if engine.provisioned and not (
            layout.existing_members() or data_replacement.is_pending(layout)
        ):
            raise DriverError("The engine's files are missing from its data plane.")
        title = f"PostgreSQL {engine.configuration.engine_version}"
        lookup = passwd.list_toolsets(layout.account)
        toolsets = (ETCD, *lookup, layout.tools, barman.TOOLS)
        if fetching := self._plane.ensure_toolsets(title, toolsets):
            return Observation(pending_message=fetching)
        if engine.configuration.hibernated or engine.configuration.offline:
            return Observation(
                details=layout.engine.status_details([]),
                pending_message=shutdown.stop_one_step(layout),
            )
        if data_replacement.is_pending(layout):
            # In a recovered home, no other engine may have started it yet.
            self._plane.supervisor.run(replace(self._etcd.program(), persistent=True))
            if engine.provisioned and not self._etcd.is_healthy():
                return Observation(pending_message="Starting the engine's coordinator.")
            return Observation(pending_message=data_replacement.swap_in(layout, self._etcd))
        if not layout.existing_members() and (problem := tuning.check_settings(layout)):
            raise DriverError(problem)
        admitted = self._etcd.admit(layout.root.name)
        programs = self._plane.supervisor.run(*self._prepare_programs(layout))
        # Patroni would pause for five seconds if it came first.
        if not layout.existing_members() and not (admitted and self._etcd.is_healthy()):
            if (coordinator := programs.get(self._etcd.name)) and coordinator.is_crashing:
                return Observation(pending_message="The engine's coordinator is failing to start.")
            return Observation(pending_message="Starting the engine's coordinator.")
        primary = sql.probe_primary(layout)
        states = members.observe(layout, primary, programs)
        leader = next((n for n, m in states.items() if m.ready and m.role == members.PRIMARY), None)
        if leader is None:
            self._repair_endpoint(layout, states, programs)
        else:
            nginx_proxy.set_read_replicas(
                layout, [n for n, m in states.items() if m.ready and n != leader]
            )
        pooler_problem = pooler.reconcile(layout)
        # Also with no primary: taking a setting back may be what lets one start.
        dynamic_config = patroni.build_dynamic_config(engine)
        dynamic_config["postgresql"]["parameters"] |= storage.build_wal_limits(layout)
        for ordinal in [leader] if leader else states:
            patroni_api.sync_dynamic_config(layout, ordinal, dynamic_config)
        members.scale_one_step(layout, self._etcd, states)
        pending = members.describe_pending(layout, states)
        if leader and pending and all(member.ready for member in states.values()):
            patroni_api.trigger_ha_loop(layout, leader)
        if leader and not pending and not engine.converged:
            pending = rollout.roll_out_one_step(layout, leader)
        if not pending and not engine.provisioned:
            logins.create_logins_and_database(layout)
            # PostgreSQL answers first. Until then Patroni needs its `bootstrap` settings, and
            # would discard the data if anything failed.
            if not patroni_api.has_leader(layout, 1):
                pending = "Waiting for Patroni to finish the new cluster."
        allowed = engine.plan.credentials.allow_existing_users
        if primary and not pending and primary.owner_has_createrole != allowed:
            logins.set_owner_createrole(layout, allowed)
        if primary:
            storage.follow_block(layout, primary)
        tasks = self._maintenance.setdefault(engine.id, maintenance.DatabaseMaintenance())
        if primary and (engine.provisioned or not pending):
            unfinished = tasks.run_if_due(layout, primary)
            pending = pending or ("" if engine.converged else unfinished)
        observed = observation.build_observation(layout, primary, list(states.values()), pending)
        return replace(
            observed,
            endpoint_problem=pooler_problem,
            member_failure=failures.find_first_failure(layout, states),
            memory_kill=memory_kills.find_last_kill(layout),
            unlogged_tables=tasks.unlogged_tables,
        )

    def reload_certificate(self, layout: EngineLayout) -> bool:
        signal_reload(layout)
        for name in self._plane.supervisor.states(layout.program_name(pooler.PART_PREFIX)):
            self._plane.supervisor.signal(name, "HUP")
        return True

    def admit_remote_clients(self, layout: EngineLayout) -> None:
        tenant_access.admit_remote_clients(layout)

    def download_release(self, release: str) -> bool:
        tools = releases.tools_for(release)
        return tools.is_installed or self._plane.ensure_toolset(tools)

    def settings_problem(self, engine: Engine) -> str | None:
        return tuning.check_settings(PostgresqlLayout(self._plane, engine))

    def move_primary(self, engine: Engine, old: str, new: str, *, force: bool) -> None:
        layout = PostgresqlLayout(self._plane, engine)
        if force:
            patroni_api.fail_over(layout, layout.member_ordinal(new))
        else:
            patroni_api.switch_over(layout, layout.member_ordinal(old), new)

    def inspect(self, engine: Engine) -> InspectionResult | None:
        return inspection.inspect(PostgresqlLayout(self._plane, engine))

    def renew_privileges(self, engine: Engine) -> bool:
        layout = PostgresqlLayout(self._plane, engine)
        self._etcd.admit(layout.root.name)
        primary = sql.probe_primary(layout)
        return primary is not None and not maintenance.DatabaseMaintenance().run_if_due(
            layout, primary
        )

    def read_metrics(self, engine: Engine) -> dict[str, MetricReading]:
        return metrics.read(PostgresqlLayout(self._plane, engine))

    def read_log(self, engine: Engine, member: str) -> str:
        ordinal = PostgresqlLayout(self._plane, engine).member_ordinal(member)
        return self._plane.read_log(engine.id, member_part(ordinal))

    def remove(self, engine: EngineId) -> bool:
        if not (self.storage_limits.forget(engine) and self._plane.stop_engine(engine)):
            return False
        folder = self._plane.engine_folder(engine)
        if any(folder.glob("member-*")) and not self._etcd.remove(folder.name):
            raise DriverError("The engine's coordinator does not answer.")
        self._plane.erase_engine(engine)
        self._maintenance.pop(engine, None)
        return True

    def _prepare_programs(self, layout: PostgresqlLayout) -> list[Program]:
        layout.write_tls_files()
        archive.configure_destination(layout)
        desired = range(1, layout.engine.configuration.instances + 1)
        return [
            replace(self._etcd.program(), persistent=True),
            nginx_proxy.prepare_program(
                layout, releases.DEFAULT_TOOLS, READ_WRITE, READ_ONLY, max_clients=4000
            ),
            *(
                patroni.prepare_member(layout, self._etcd, ordinal)
                for ordinal in layout.existing_members()
                if ordinal in desired
            ),
        ]

    def _repair_endpoint(
        self,
        layout: PostgresqlLayout,
        states: Mapping[int, Member],
        programs: Mapping[str, ProgramState],
    ) -> None:
        nginx = programs.get(layout.program_name(nginx_proxy.PROGRAM_PART))
        if nginx and nginx.is_crashing and not is_port_free(layout.endpoint_port):
            raise DriverError(
                f"Another program has taken the service's port, {layout.endpoint_port}."
            )
        primaries = [n for n, member in states.items() if member.role == members.PRIMARY]
        if len(primaries) == 1:
            nginx_proxy.route_to_primary(layout, primaries[0])


@dataclass
class _Logins:
    """Implements `Logins` and `BreakGlass`."""

    plane: LocalPlane

    def set_password(self, engine: Engine, credential: ServiceCredential, password: str) -> bool:
        return logins.set_password(PostgresqlLayout(self.plane, engine), credential, password)

    def ensure_user(self, engine: Engine, username: str, password: str, access: UserAccess) -> bool:
        return logins.set_user(PostgresqlLayout(self.plane, engine), username, password, access)

    def drop_user(self, engine: Engine, username: str) -> bool:
        return logins.drop_user(PostgresqlLayout(self.plane, engine), username)

    def block_tenants(self, engine: Engine) -> bool:
        return tenant_access.block(PostgresqlLayout(self.plane, engine))

    def unblock_tenants(self, engine: Engine) -> None:
        tenant_access.unblock(PostgresqlLayout(self.plane, engine))

    def set_superuser(self, engine: Engine, password: str | None) -> str | None:
        return logins.set_superuser(PostgresqlLayout(self.plane, engine), password)


@dataclass
class _Backups:
    """Implements `Backups` and `MajorUpgrade`."""

    plane: LocalPlane

    def back_up(self, engine: Engine, name: str) -> FinishedBackup | None:
        return backup.back_up(PostgresqlLayout(self.plane, engine), name)

    def restore_data(
        self, engine: Engine, source: BackupSource, target_time: datetime | None, data_id: str
    ) -> bool:
        return data_replacement.restore(
            PostgresqlLayout(self.plane, engine), source, target_time, data_id
        )

    def discard_new_data(self, engine: Engine) -> bool:
        return data_replacement.discard(PostgresqlLayout(self.plane, engine))

    def run_drill(self, engine: Engine, source: BackupSource) -> bool:
        return data_replacement.restore(
            PostgresqlLayout(self.plane, engine), source, None, "data", data_replacement.DRILL_JOB
        )

    def clean_up_drill(self, engine: Engine) -> bool:
        return data_replacement.discard(
            PostgresqlLayout(self.plane, engine), data_replacement.DRILL_JOB
        )

    def upgrade_data(self, engine: Engine, release: str, data_id: str) -> bool:
        return data_replacement.upgrade(PostgresqlLayout(self.plane, engine), release, data_id)


@dataclass
class _Archive:
    """Implements `Archive` and `BackupCleanup`."""

    plane: LocalPlane

    def recovery_windows(
        self, sources: Sequence[BackupSource]
    ) -> dict[BackupSource, RecoveryWindow]:
        return archive.recovery_windows(self.plane, sources)

    def archive_now(self, engine: Engine) -> None:
        sql.switch_wal(PostgresqlLayout(self.plane, engine))

    def retain(self, engine: Engine) -> None:
        archive.stop(PostgresqlLayout(self.plane, engine))

    def prune(
        self, engine: EngineId, needed: Sequence[BackupSource], live_data_id: str | None
    ) -> None:
        archive.prune(self.plane, engine, needed, live_data_id)
