from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from chandlery.adapters.etcd import Etcd
from chandlery.adapters.ports import is_free
from chandlery.adapters.supervisor import Program, ProgramState
from chandlery.adapters.tools import ETCD, system_program
from chandlery.contract.kinds.common import Capability
from chandlery.contract.kinds.service_status import Credential, Member
from chandlery.contract.kinds.user import Access
from chandlery.controller.families.postgresql import credentials
from chandlery.controller.families.postgresql.blueprint import BLUEPRINT, READ_ONLY, READ_WRITE
from chandlery.controller.families.postgresql.local import (
    archive,
    backup,
    failures,
    gate,
    inspection,
    logins,
    measures,
    members,
    new_data,
    observation,
    patroni,
    patroni_api,
    pooler,
    releases,
    rollout,
    shutdown,
    sql,
    tuning,
    upkeep,
)
from chandlery.controller.families.postgresql.local.layout import Layout
from chandlery.controller.planes.interface import (
    DriverError,
    Engine,
    EngineId,
    FinishedBackup,
    Inspected,
    Observation,
    Reach,
    Reading,
    Source,
)
from chandlery.controller.planes.local import door
from chandlery.controller.planes.local.layout import member_part
from chandlery.controller.planes.local.plane import LeftToTheController, LocalPlane


class LocalDriver(LeftToTheController):
    blueprint = BLUEPRINT
    version_series = releases.LINES
    missing_dependency = max_members = None
    resolve_release = staticmethod(releases.release_for)
    generate_secrets = staticmethod(credentials.new_secrets)
    connection_values = staticmethod(credentials.connection)

    def __init__(self, plane: LocalPlane) -> None:
        self._plane = plane
        # Not Kubernetes' etcd: engines hold its keys, and must go on when the cluster is down.
        self._etcd = Etcd(plane.home, "patroni-etcd", plane.account)
        self._maintenance: dict[EngineId, upkeep.Upkeep] = {}

    @property
    def capabilities(self) -> list[Capability]:
        pooling = [Capability.CONNECTION_POOLER] if system_program(pooler.PROGRAM) else []
        return [Capability.POINT_IN_TIME_RECOVERY, Capability.BREAK_GLASS, *pooling]

    def converge(self, engine: Engine) -> Observation:
        layout = Layout(self._plane, engine)
        if engine.provisioned and not (layout.existing_members() or new_data.awaited(layout)):
            raise DriverError("The engine's files are missing from its data plane.")
        title = f"PostgreSQL {engine.configuration.engine_version}"
        if fetching := self._plane.ensure_toolsets(title, (ETCD, layout.tools)):
            return Observation(pending_message=fetching)
        if engine.configuration.hibernated or engine.configuration.offline:
            return Observation(
                details=layout.status_details([]), pending_message=shutdown.step(layout)
            )
        if new_data.awaited(layout):
            return Observation(pending_message=new_data.put_in_place(layout, self._etcd))
        if not layout.existing_members() and (refused := tuning.problem(layout)):
            raise DriverError(refused)
        programs = self._plane.supervisor.run(*self._prepare_programs(layout))
        # Patroni would pause for five seconds if it came first.
        if not layout.existing_members() and not self._etcd.is_healthy():
            if (coordinator := programs.get(self._etcd.name)) and coordinator.is_crashing:
                return Observation(pending_message="The engine's coordinator is failing to start.")
            return Observation(pending_message="Starting the engine's coordinator.")
        primary = sql.probe(layout)
        seen = members.observe(layout, primary, programs)
        leader = next((n for n, m in seen.items() if m.ready and m.role == members.PRIMARY), None)
        if leader is None:
            self._repair_endpoint(layout, seen, programs)
        else:
            door.read_from(layout, [n for n, m in seen.items() if m.ready and n != leader])
        pooler_problem = pooler.keep(layout)
        # Also with no primary: taking a setting back may be what lets one start.
        for each in [leader] if leader else seen:
            patroni_api.keep_shared_config(layout, each, patroni.shared_config(engine))
        members.step(layout, self._etcd, seen)
        missing = members.missing(layout, seen)
        if leader and missing and all(each.ready for each in seen.values()):
            patroni_api.hurry(layout, leader)
        if leader and not missing and not engine.settled:
            missing = rollout.step(layout, leader)
        if not missing and not engine.provisioned:
            logins.set_up(layout)
            # PostgreSQL answers first. Until then Patroni needs its `bootstrap` settings, and
            # would discard the data if anything failed.
            if not patroni_api.has_leader(layout, 1):
                missing = "Waiting for Patroni to finish the new cluster."
        allowed = engine.plan.credentials.allow_existing_users
        if primary and not missing and primary.owner_has_createrole != allowed:
            logins.let_owner_make_logins(layout, allowed)
        kept = self._maintenance.setdefault(engine.id, upkeep.Upkeep())
        if primary and (engine.provisioned or not missing):
            unfinished = kept.run_if_due(layout, primary)
            missing = missing or ("" if engine.settled else unfinished)
        observed = observation.of(layout, primary, list(seen.values()), missing)
        return replace(
            observed,
            endpoint_problem=pooler_problem,
            member_failure=failures.first(layout, seen),
            unlogged_tables=kept.unlogged_tables,
        )

    def back_up(self, engine: Engine, name: str) -> FinishedBackup | None:
        return backup.back_up(Layout(self._plane, engine), name)

    def ensure_release(self, release: str) -> bool:
        tools = releases.tools_for(release)
        return tools.is_installed or self._plane.ensure_toolset(tools)

    def settings_problem(self, engine: Engine) -> str | None:
        return tuning.problem(Layout(self._plane, engine))

    def move_primary(self, engine: Engine, old: str, new: str, *, force: bool) -> None:
        layout = Layout(self._plane, engine)
        if force:
            patroni_api.fail_over(layout, layout.member_ordinal(new))
        else:
            patroni_api.switch_over(layout, layout.member_ordinal(old), new)

    def set_password(self, engine: Engine, credential: Credential, password: str) -> bool:
        return logins.set_password(Layout(self._plane, engine), credential, password)

    def ensure_user(self, engine: Engine, username: str, password: str, access: Access) -> bool:
        return logins.set_user(Layout(self._plane, engine), username, password, access)

    def drop_user(self, engine: Engine, username: str) -> bool:
        return logins.drop_user(Layout(self._plane, engine), username)

    def inspect(self, engine: Engine) -> Inspected | None:
        return inspection.inspect(Layout(self._plane, engine))

    def renew_privileges(self, engine: Engine) -> bool:
        layout = Layout(self._plane, engine)
        primary = sql.probe(layout)
        return primary is not None and not upkeep.Upkeep().run_if_due(layout, primary)

    def set_superuser(self, engine: Engine, password: str | None) -> str | None:
        return logins.set_superuser(Layout(self._plane, engine), password)

    def read_metrics(self, engine: Engine) -> dict[str, Reading]:
        return measures.read(Layout(self._plane, engine))

    def read_log(self, engine: Engine, member: str) -> str:
        ordinal = Layout(self._plane, engine).member_ordinal(member)
        return self._plane.read_log(engine.id, member_part(ordinal))

    def upgrade_data(self, engine: Engine, release: str, data_id: str) -> bool:
        return new_data.upgrade(Layout(self._plane, engine), release, data_id)

    def restore_data(
        self, engine: Engine, source: Source, moment: datetime | None, data_id: str
    ) -> bool:
        return new_data.restore(Layout(self._plane, engine), source, moment, data_id)

    def run_drill(self, engine: Engine, source: Source) -> bool:
        return new_data.restore(Layout(self._plane, engine), source, None, "data", new_data.DRILL)

    def clean_up_drill(self, engine: Engine) -> bool:
        return new_data.discard(Layout(self._plane, engine), new_data.DRILL)

    def recovery_windows(self, sources: Sequence[Source]) -> dict[Source, Reach]:
        return archive.reaches(self._plane, sources)

    def archive_now(self, engine: Engine) -> None:
        sql.switch_wal(Layout(self._plane, engine))

    def stop_archiving(self, engine: Engine) -> None:
        archive.stop(Layout(self._plane, engine))

    def prune_archive(
        self, engine: EngineId, needed: Sequence[Source], growing: str | None
    ) -> None:
        archive.prune(self._plane, engine, needed, growing)

    def discard_new_data(self, engine: Engine) -> bool:
        return new_data.discard(Layout(self._plane, engine))

    def block_tenants(self, engine: Engine) -> bool:
        return gate.close(Layout(self._plane, engine))

    def unblock_tenants(self, engine: Engine) -> None:
        gate.reopen(Layout(self._plane, engine))

    def remove(self, engine: EngineId) -> bool:
        if not self._plane.stop_engine(engine):
            return False
        started = self._plane.engine_folder(engine).exists()
        if started and not self._etcd.delete_prefix(f"{patroni.NAMESPACE}/{engine.uid}"):
            raise DriverError("The engine's coordinator does not answer.")
        self._plane.erase_engine(engine)
        self._maintenance.pop(engine, None)
        return True

    def _prepare_programs(self, layout: Layout) -> list[Program]:
        layout.write_tls_files()
        archive.direct(layout)
        staying = range(1, layout.engine.configuration.instances + 1)
        return [
            replace(self._etcd.program(), persistent=True),
            door.prepare(layout, releases.DEFAULT_TOOLS, READ_WRITE, READ_ONLY, max_clients=4000),
            *(
                patroni.prepare(layout, self._etcd, each)
                for each in layout.existing_members()
                if each in staying
            ),
        ]

    def _repair_endpoint(
        self, layout: Layout, seen: Mapping[int, Member], programs: Mapping[str, ProgramState]
    ) -> None:
        nginx = programs.get(layout.program_name(door.PART))
        if nginx and nginx.is_crashing and not is_free(layout.endpoint_port):
            raise DriverError(
                f"Another program has taken the service's port, {layout.endpoint_port}."
            )
        primaries = [each for each, member in seen.items() if member.role == members.PRIMARY]
        if len(primaries) == 1:
            door.route_to(layout, primaries[0])
