"""Runs any family that describes itself as a `Server`, on the local plane."""

import json
import threading
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from datetime import datetime
from itertools import count
from pathlib import Path

from chandlery.adapters.dump_transfer import DumpChunks
from chandlery.adapters.files import folder_size
from chandlery.adapters.processes import get_process_usage
from chandlery.adapters.supervisor import ProgramStage
from chandlery.adapters.tools import NGINX, find_system_program
from chandlery.contract.kinds.service_status import (
    DumpFormat,
    Member,
    ServiceCredential,
    ServiceEndpoint,
    StorageAccess,
)
from chandlery.contract.kinds.user import UserAccess
from chandlery.contract.names import USER_ROLE_PREFIX, digest
from chandlery.contract.quantities import parse_bytes, parse_millicores
from chandlery.contract.rules.plans import major_version
from chandlery.controller import passwords
from chandlery.controller.planes import credentials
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
    ServerUnreachableError,
)
from chandlery.controller.planes.local import failures, jobs, memory_kills, storage_block
from chandlery.controller.planes.local.exposure import LocalExposure
from chandlery.controller.planes.local.layout import EngineLayout, member_part
from chandlery.controller.planes.local.logins import TENANTS_BLOCKED_FILE, list_logins
from chandlery.controller.planes.local.plane import LocalPlane, remove_tree
from chandlery.controller.planes.local.server import (
    MetricValues,
    Server,
    ServerState,
    find_error_line,
)
from chandlery.controller.planes.local.server_storage import ServerStorageEnforcer
from chandlery.controller.planes.local.storage_guard import StorageGuard
from chandlery.controller.planes.local.storage_usage import measure_used_bytes
from chandlery.controller.planes.logins import ADMIN_LOGIN

# Each is a job, and the folder in which it works.
_INCOMING_JOB, _DRILL_JOB = "incoming", "drill"
_APPLIED_LOGINS_FILE = "logins.applied"


class ServerDriver(Driver):
    logins: "ServerLogins"
    backups: "ServerBackups"
    storage_limits: StorageGuard

    def __init__(self, server: Server, plane: LocalPlane) -> None:
        self._server, self._plane = server, plane
        self.blueprint, self.max_members = server.blueprint, server.max_members
        self.version_series = [server.version_series]
        self.logins, self.backups = ServerLogins(server, plane), ServerBackups(server, plane)
        if server.dump_format:
            self.dumps = _ServerDumps(server, plane, server.dump_format)
        self.exposure = LocalExposure(plane, server, NGINX)
        enforcer = ServerStorageEnforcer(server, plane, self.logins.reapply)
        self.storage_limits = StorageGuard(plane, enforcer)

    @property
    def missing_dependency(self) -> str | None:
        if missing := [
            name for name in self._server.system_programs if not find_system_program(name)
        ]:
            return (
                f"Install {' and '.join(missing)}"
                f" (on Debian: apt install {self._server.debian_packages}), then restart Chandlery."
            )
        return self._server.host_problem

    def resolve_release(self, version: str) -> str:
        return self._server.release or version

    def generate_secrets(self, name: str) -> dict[str, str]:
        return credentials.generate_secrets(name, (ADMIN_LOGIN, *self._server.roles))

    def connection_values(
        self, engine: Engine, credential: ServiceCredential, endpoint: ServiceEndpoint
    ) -> dict[str, str]:
        return self._server.connection_values(
            EngineLayout(self._plane, engine), credential, endpoint
        )

    def settings_problem(self, engine: Engine) -> str | None:
        return self._server.settings_problem(EngineLayout(self._plane, engine))

    def converge(self, engine: Engine) -> Observation:
        layout = EngineLayout(self._plane, engine)
        if fetching := _ensure_toolsets(self._server, self._plane):
            return Observation(pending_message=fetching)
        if engine.configuration.hibernated:
            return Observation(
                details=layout.engine.status_details([]), pending_message=self._stop(layout)
            )
        if not (layout.data_folder().is_dir() or self._install_data(layout)):
            return Observation(pending_message="Preparing the data.")
        layout.write_tls_files()
        logins = list_logins(layout, self._server.roles)
        self._plane.supervisor.run(
            *(
                layout.build_program(
                    member_part(ordinal),
                    self._server.prepare_command(layout, ordinal, logins),
                    ProgramStage.ENGINE,
                )
                for ordinal in layout.ordinals
            ),
            *self._server.sidecar_programs(layout),
        )
        try:
            state = self._server.reconcile(layout)
            self.logins.sync(layout)
        except ServerUnreachableError as error:
            return self._observe_unreachable(
                layout, str(error) if error.show_to_tenants else "Waiting for it to answer."
            )
        if state.needs_restart:
            self._plane.supervisor.stop(layout.program_name(member_part(1)))
            state = replace(state, pending_message="Restarting with its new configuration.")
        only = Member(name=layout.member_name(1), role="primary", ready=True, state="serving")
        return self._build_observation(layout, replace(state, members=state.members or [only]))

    def _stop(self, layout: EngineLayout) -> str:
        """Stops the sidecars, then the members. Returns a message until all have stopped."""
        supervisor = self._plane.supervisor
        members = [layout.program_name(member_part(ordinal)) for ordinal in layout.ordinals]
        sidecars = [program.name for program in self._server.sidecar_programs(layout)]
        return (
            ""
            if supervisor.stop_and_remove(sidecars) and supervisor.stop_and_remove(members)
            else "Stopping."
        )

    def _install_data(self, layout: EngineLayout) -> bool:
        engine, restored = layout.engine, layout.engine.configuration.data_id
        incoming = layout.root / _INCOMING_JOB / (restored or "empty")
        if not incoming.is_dir() if restored else engine.provisioned:
            raise DriverError("The engine's files are missing from its data plane.")
        if (restored or not incoming.parent.exists()) and (
            refused := self._server.settings_problem(layout)
        ):
            raise DriverError(refused)
        if not (restored or self.backups.poll_data_job(engine, _INCOMING_JOB, incoming.name, None)):
            return False
        incoming.rename(
            layout.make_engine_folder(layout.member_folder(1)) / layout.data_folder().name
        )
        return self.backups.discard_new_data(engine)

    def _observe_unreachable(self, layout: EngineLayout, message: str) -> Observation:
        members = [
            Member(
                name=layout.member_name(ordinal),
                role="replica" if len(layout.ordinals) > 1 else "primary",
                ready=False,
                state="starting",
            )
            for ordinal in layout.ordinals
        ]
        # This includes sidecars, such as the proxy in front of the members.
        states = self._plane.supervisor.states(layout.program_name(""))
        for name in (name for name, state in states.items() if state.is_crashing):
            log = self._plane.read_log(layout.engine.id, name.rpartition(".")[2])
            message = f"The server fails to start: {find_error_line(log)}"
        return self._build_observation(
            layout, ServerState("", members=members, pending_message=message)
        )

    def _build_observation(self, layout: EngineLayout, state: ServerState) -> Observation:
        engine, server, serving = layout.engine, self._server, bool(state.version)
        primary = next(
            (member.name for member in state.members if member.ready and member.role == "primary"),
            "",
        )
        facts = {"version": state.version, "currentPrimary": primary} if serving else {}
        builtin = [
            passwords.read_credential(engine.secrets, role, name)
            for role, (name, _) in server.roles.items()
        ]
        for credential in builtin:
            credential.default_endpoint = server.default_endpoint(layout, credential.role)
        down = (
            layout.member_ordinal(member.name)
            for member in state.members
            if member.state == "starting"
        )
        causes = (
            failures.diagnose_program(layout, ordinal) or failures.diagnose_disk(layout, ordinal)
            for ordinal in down
        )
        return Observation(
            state.members,
            [
                layout.build_endpoint(*endpoint, server.tls_negotiation, serving)
                for endpoint in server.endpoint_ports(layout).items()
            ],
            builtin + passwords.list_added_logins(engine.secrets),
            layout.engine.status_details(state.members) | facts,
            serving=serving,
            pending_message=state.pending_message,
            at_connection_limit=state.at_connection_limit,
            member_failure=next(filter(None, causes), None),
            memory_kill=memory_kills.find_last_kill(layout),
        )

    def renew_privileges(self, engine: Engine) -> bool:
        layout = EngineLayout(self._plane, engine)
        return self._server.update_retained_engine(layout, lambda: self.converge(engine).serving)

    def inspect(self, engine: Engine) -> InspectionResult | None:
        layout = EngineLayout(self._plane, engine)
        try:
            corrections = self._server.inspect(layout)
        except ServerUnreachableError:
            return None
        members = next(
            ordinal for ordinal in count(1) if not layout.data_folder(ordinal + 1).is_dir()
        )
        configuration = engine.configuration.model_copy(update=corrections | {"instances": members})
        layout = EngineLayout(self._plane, replace(engine, configuration=configuration))
        return InspectionResult(
            configuration, self._build_observation(layout, ServerState("")).credentials
        )

    def read_metrics(self, engine: Engine) -> dict[str, MetricReading]:
        layout = EngineLayout(self._plane, engine)
        values, limits = defaultdict[str, dict[str, float]](dict), {}
        for ordinal in layout.ordinals:
            with suppress(ServerUnreachableError):
                figures = self._server.read_metrics(layout, ordinal) | self._process_metrics(
                    layout, ordinal
                )
                for key, (value, limits[key]) in figures.items():
                    values[key][layout.member_name(ordinal)] = value
        return {key: MetricReading(by_member, limits[key]) for key, by_member in values.items()}

    def _process_metrics(self, layout: EngineLayout, ordinal: int) -> MetricValues:
        config, name = layout.engine.configuration, layout.program_name(member_part(ordinal))
        stored = measure_used_bytes(layout, ordinal, self._server.storage_profile)
        figures: MetricValues = {"storage": (stored, parse_bytes(config.storage))}
        state = self._plane.supervisor.state(name)
        if used := state and state.pid and get_process_usage(state.pid):
            figures["cpu"] = used.cpu_seconds, parse_millicores(config.cpu) / 1000
            figures["memory"] = used.memory_bytes, parse_bytes(config.memory)
        return figures

    def read_log(self, engine: Engine, member: str) -> str:
        layout = EngineLayout(self._plane, engine)
        ordinal = layout.member_ordinal(member)
        more = self._plane.redact_paths(self._server.read_extra_log(layout, ordinal))
        return self._plane.read_log(engine.id, member_part(ordinal)) + more

    def remove(self, engine: EngineId) -> bool:
        if stopped := self.storage_limits.forget(engine) and self._plane.stop_engine(engine):
            self.logins.forget(engine)
            self._plane.erase_engine(engine)
        return stopped


@dataclass
class _ServerDumps:
    """Implements `Dumps`."""

    server: Server
    plane: LocalPlane
    dump_format: DumpFormat

    def stream_dump(self, engine: Engine) -> DumpChunks:
        if storage_block.read_access(EngineLayout(self.plane, engine)) is StorageAccess.LOCKED:
            owner = next(role for role, (_, access) in self.server.roles.items() if access is None)
            password = storage_block.derive_download_password(engine, ADMIN_LOGIN)
            engine = storage_block.with_password(engine, owner, password)
        return self.server.stream_dump(EngineLayout(self.plane, engine))


class ServerLogins:
    """Implements `Logins` by giving the server its whole list of logins after each change."""

    def __init__(self, server: Server, plane: LocalPlane) -> None:
        self._server, self._plane = server, plane
        # A storage block changes logins from a thread of its own.
        self._locks: dict[EngineId, threading.RLock] = {}
        self._last_synced: dict[EngineId, EngineLayout] = {}

    def set_password(self, engine: Engine, credential: ServiceCredential, password: str) -> bool:
        secrets = {**engine.secrets, passwords.secret_key(credential.role, "next"): password}
        layout = EngineLayout(self._plane, replace(engine, secrets=secrets))
        with suppress(ServerUnreachableError):
            if not self.sync(layout):
                # The member that missed it must not be the primary.
                self._server.log_in(layout, credential.username, password)
            return True
        return False

    def ensure_user(self, engine: Engine, username: str, password: str, access: UserAccess) -> bool:
        role = USER_ROLE_PREFIX + username
        facts = passwords.login_entries(
            role, role=role, username=username, password=password, access=access
        )
        return self._sync_with_secrets(engine, facts)

    def drop_user(self, engine: Engine, username: str) -> bool:
        return self._sync_with_secrets(
            engine, passwords.login_removal_patch(USER_ROLE_PREFIX + username)
        )

    def block_tenants(self, engine: Engine) -> bool:
        EngineLayout(self._plane, engine).write_config(TENANTS_BLOCKED_FILE, TENANTS_BLOCKED_FILE)
        # If the server does not answer now, the backup's job blocks them before it begins.
        self._sync_with_secrets(engine, {})
        return True

    def unblock_tenants(self, engine: Engine) -> None:
        EngineLayout(self._plane, engine).write_config(TENANTS_BLOCKED_FILE, "")
        self._sync_with_secrets(engine, {})

    def sync(self, layout: EngineLayout) -> bool:
        """Applies the logins if they have changed. False if a member missed them."""
        with self._locks.setdefault(layout.engine.id, threading.RLock()):
            self._last_synced[layout.engine.id] = layout
            return self._apply_if_changed(layout)

    def reapply(self, layout: EngineLayout, end_sessions: bool) -> bool:
        """Applies the logins again, with the newest passwords, which `layout` may not have yet."""
        with self._locks.setdefault(layout.engine.id, threading.RLock()):
            layout = self._last_synced.get(layout.engine.id, layout)
            if end_sessions:
                layout.write_config(_APPLIED_LOGINS_FILE, "")
                logins = list_logins(layout, self._server.roles)
                disabled = [replace(login, enabled=False) for login in logins]
                self._server.apply_logins(layout, disabled)
            return self._apply_if_changed(layout)

    def forget(self, engine: EngineId) -> None:
        self._locks.pop(engine, None)
        self._last_synced.pop(engine, None)

    def _apply_if_changed(self, layout: EngineLayout) -> bool:
        logins = list_logins(layout, self._server.roles)
        wanted = digest(json.dumps([astuple(login) for login in logins]), 64)
        if layout.read_config(_APPLIED_LOGINS_FILE) != wanted:
            # A change that is cut short must not pass for the one before it.
            layout.write_config(_APPLIED_LOGINS_FILE, "")
            if not self._server.apply_logins(layout, logins):
                return False
            layout.write_config(_APPLIED_LOGINS_FILE, wanted)
        return True

    def _sync_with_secrets(self, engine: Engine, changes: Mapping[str, str | None]) -> bool:
        """Gives the engine the logins that its Secret is about to list."""
        secrets = {key: value for key, value in {**engine.secrets, **changes}.items() if value}
        with suppress(ServerUnreachableError):
            self.sync(EngineLayout(self._plane, replace(engine, secrets=secrets)))
            return True
        return False


class ServerBackups:
    """Implements `Backups` with jobs that run in processes of their own."""

    def __init__(self, server: Server, plane: LocalPlane) -> None:
        self._server, self._plane = server, plane

    def back_up(self, engine: Engine, name: str) -> FinishedBackup | None:
        target = self._plane.prepare_backup(engine.id, name)
        spec = jobs.LocalJobSpec(self._server.blueprint.family, engine, target)
        if not jobs.start_or_poll(self._plane, self._plane.backup_job_name(engine.id, name), spec):
            return None
        major = major_version(engine.configuration.engine_version)
        return FinishedBackup(name, major, self._server.backup_format, folder_size(target))

    def restore_data(
        self, engine: Engine, source: BackupSource, target_time: datetime | None, data_id: str
    ) -> bool:
        backup = self._plane.backup_path(source.engine, source.name)
        return not _ensure_toolsets(self._server, self._plane) and self.poll_data_job(
            engine, _INCOMING_JOB, data_id, backup
        )

    def discard_new_data(self, engine: Engine) -> bool:
        return self._discard_job(engine.id, _INCOMING_JOB)

    def run_drill(self, engine: Engine, source: BackupSource) -> bool:
        return self.poll_data_job(
            engine, _DRILL_JOB, "whole", self._plane.backup_path(source.engine, source.name)
        )

    def clean_up_drill(self, engine: Engine) -> bool:
        return self._discard_job(engine.id, _DRILL_JOB)

    def poll_data_job(self, engine: Engine, job: str, name: str, backup: Path | None) -> bool:
        target = self._plane.engine_folder(engine.id) / job / name
        spec = jobs.LocalJobSpec(self._server.blueprint.family, engine, target, job, backup)
        return jobs.start_or_poll(self._plane, self._plane.program_name(engine.id, job), spec)

    def _discard_job(self, engine: EngineId, job: str) -> bool:
        if stopped := self._plane.supervisor.stop_and_remove(
            [self._plane.program_name(engine, job)]
        ):
            remove_tree(self._plane.engine_folder(engine) / job)
        return stopped


def _ensure_toolsets(server: Server, plane: LocalPlane) -> str:
    """Starts missing downloads, and returns a progress message until they finish."""
    title = f"{server.blueprint.title} {server.release}"
    return plane.ensure_toolsets(title, server.toolsets)
