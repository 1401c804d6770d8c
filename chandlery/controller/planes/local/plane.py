"""Engines as processes on this machine, kept running by the home's supervisord."""

import os
import shutil
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from chandlery.adapters import service_users
from chandlery.adapters.files import SystemAccount, make_folder, read_tail
from chandlery.adapters.home import Home
from chandlery.adapters.ports import persistent_port, release_ports
from chandlery.adapters.supervisor import Program, ProgramStage, Supervisor
from chandlery.adapters.tools import Toolset
from chandlery.contract.kinds.common import Capability, Isolation
from chandlery.controller.planes.interface import Driver, DriverError, Engine, EngineId
from chandlery.controller.planes.local import limits, ownership, service_record
from chandlery.controller.planes.local.disk_activity import DiskActivity
from chandlery.controller.planes.local.stores.copies import LocalBackupCopies

_DOWNLOAD_RETRY_SECONDS = 60
_JOB_KILLED_MESSAGE = (
    "The step was killed for lack of memory. Give the service more, and try again."
)
_MAX_LOG_BYTES = 2**20


class LocalPlane:
    isolation = Isolation.NAMESPACE_SHARED_NODES

    def __init__(
        self, name: str, home: Home, drivers: Iterable[Callable[["LocalPlane"], Driver]]
    ) -> None:
        self.name = name
        self.home = home
        self.supervisor = Supervisor(home)
        self.backup_copies = LocalBackupCopies(home, self.chown_engine_files)
        self._accounts: dict[EngineId, SystemAccount | None] = {}
        self.disk_activity = DiskActivity(home)
        self._ports: dict[str, int] = {}
        self._failed_revisions: dict[str, str] = {}
        self.drivers = {
            driver.blueprint.family: driver for driver in (make(self) for make in drivers)
        }

    @property
    def capabilities(self) -> list[Capability]:
        stores = {Capability.PROJECT_OBJECT_STORE, Capability.CUSTOM_OBJECT_STORE}
        return sorted(stores.union(*(driver.capabilities for driver in self.drivers.values())))

    @property
    def public_host(self) -> str | None:
        return self.home.public_host

    @property
    def unenforced(self) -> list[str]:
        return limits.list_unenforced(self.home)

    def account_for(self, engine: EngineId) -> SystemAccount | None:
        """Returns the user that the engine runs as, or None for this process's own."""
        if engine not in self._accounts:
            self._accounts[engine] = service_users.ensure_account(self.home, engine.key)
        return self._accounts[engine]

    def chown_engine_files(self, engine: EngineId) -> None:
        """Gives the engine's user the data, backups and archive that root has put in place."""
        if account := self.account_for(engine):
            ownership.chown_engine_files(self.home.root, engine.key, account)

    def engine_folder(self, engine: EngineId) -> Path:
        return self.home.traversable_folder("engines") / engine.key

    def record_service(self, engine: Engine, unfinished_operations: Iterable[str]) -> None:
        service_record.write(self.engine_folder(engine.id), engine, unfinished_operations)

    def program_name(self, engine: EngineId, part: str = "") -> str:
        return f"{engine.key}.{part}"

    def port(self, engine: EngineId, part: str) -> int:
        name = self.program_name(engine, part)
        # Cached: a reconcile asks many times, and each lookup locks and reads a file.
        return self._ports.get(name) or self._ports.setdefault(
            name, persistent_port(self.home, name)
        )

    def ensure_toolset(self, tools: Toolset) -> bool:
        """Returns whether the programs are installed, and starts their download if not."""
        name = f"fetch-{tools.prefix.name}"
        last = self.supervisor.state(name)
        failed = last and last.state == "EXITED" and not tools.is_installed
        # Back off, so that the failure stays visible and the channel is not hammered.
        if last and failed and last.seconds_since_end < _DOWNLOAD_RETRY_SECONDS:
            raise DriverError(self.supervisor.last_log_line(name))
        fetch = Program(
            name,
            tools.fetch_command(),
            ProgramStage.APPLICATION,
            inherit_environment=True,
            one_shot=True,
        )
        return self.start_or_poll_job(fetch, lambda: tools.is_installed)

    def ensure_toolsets(self, title: str, toolsets: Iterable[Toolset]) -> str:
        """Starts missing downloads, and returns a progress message until they finish."""
        for tools in toolsets:
            if not (tools.is_installed or self.ensure_toolset(tools)):
                return f"Downloading {title}: {tools.progress}."
        return ""

    def start_or_poll_job(self, job: Program, has_result: Callable[[], bool]) -> bool:
        """Starts or polls a job. One that ends without its result raises `DriverError`."""
        state = self.supervisor.state(job.name)
        if state and not state.has_ended:
            return False
        last_line = self.supervisor.last_log_line(job.name)
        if state and self.supervisor.cgroups.count_memory_kills(job.name):
            last_line = _JOB_KILLED_MESSAGE
        if state:
            self.supervisor.stop_and_remove([job.name])
        if has_result():
            return True
        if state and state.state != "STOPPED":
            raise DriverError(self.redact_paths(last_line) or "The step ended without a result.")
        self.supervisor.run(job)
        return False

    def retry_if_reconfigured(self, engine: Engine, program: str) -> None:
        """Cuts short supervisord's growing pause between starts when the configuration changes."""
        revision = engine.configuration.revision
        if self._failed_revisions.setdefault(program, revision) != revision:
            self._failed_revisions[program] = revision
            self.supervisor.stop(program)  # The driver's next reconcile starts it.

    def redact_paths(self, text: str) -> str:
        """Removes the home's path from a program's output."""
        return text.replace(f"{self.home.root}/", "")

    def read_log(self, engine: EngineId, part: str) -> str:
        current = self.supervisor.log_path(self.program_name(engine, part))
        files = (current.with_name(f"{current.name}.1"), current)
        text = "".join(read_tail(file, _MAX_LOG_BYTES) for file in files)[-_MAX_LOG_BYTES:]
        # The first line may have been cut.
        lines = text.partition("\n")[2] if len(text) == _MAX_LOG_BYTES else text
        return self.redact_paths(lines.replace(f"{self.engine_folder(engine)}/", ""))

    def stop_engine(self, engine: EngineId) -> bool:
        return self.supervisor.stop_and_remove(self.supervisor.states(self.program_name(engine)))

    def erase_engine(self, engine: EngineId) -> None:
        remove_tree(self.engine_folder(engine))
        self.backup_copies.note_erased(engine)
        release_ports(self.home, self.program_name(engine))
        for name in [key for key in list(self._ports) if key.startswith(self.program_name(engine))]:
            del self._ports[name]

    def backup_path(self, engine: EngineId, name: str) -> Path:
        return self.home.traversable_folder("backups") / engine.key / name

    def archive_folder(self, engine: EngineId) -> Path:
        return self.home.traversable_folder("archives") / engine.key

    def pruning_archive(self, engine: EngineId) -> AbstractContextManager[None]:
        """Returns a context in which deleting the archive's files deletes the store's copies."""
        return self.backup_copies.pruning_archive(engine)

    def prepare_backup(self, engine: EngineId, name: str) -> Path:
        path = self.backup_path(engine, name)
        make_folder(path.parent, owner=self.account_for(engine))
        return path

    def backup_job_name(self, engine: EngineId, name: str) -> str:
        return self.program_name(engine, f"backup-{name}")

    def backup_store_problem(self) -> str | None:
        writable = os.access(self.home.traversable_folder("backups"), os.W_OK)
        return None if writable else "The data plane's backup folder is not writable."

    def delete_backup(self, engine: EngineId, name: str) -> bool:
        if not self.supervisor.stop_and_remove([self.backup_job_name(engine, name)]):
            return False
        path = self.backup_path(engine, name)
        remove_tree(path)
        remove_tree(partial_path(path))
        self.backup_copies.delete_backup(engine, name)
        with suppress(OSError):  # Other backups are still in it.
            path.parent.rmdir()
        return True


def partial_path(backup: Path) -> Path:
    """Returns where a backup is written until it is complete and verified."""
    return backup.with_name(f"{backup.name}.partial")


def remove_tree(path: Path) -> None:
    if path.exists():
        shutil.rmtree(path)
