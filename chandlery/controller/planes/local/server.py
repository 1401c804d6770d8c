"""What a family implements for `ServerDriver` to run it on the local plane."""

import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from chandlery.adapters.dump_transfer import DumpChunks
from chandlery.adapters.files import subprocess_user_options
from chandlery.adapters.supervisor import Program
from chandlery.adapters.tools import Toolset, find_system_program, get_program_version
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.service_status import (
    DumpFormat,
    Member,
    ServiceCredential,
    ServiceEndpoint,
    StorageAccess,
)
from chandlery.contract.meta import Json
from chandlery.controller.planes.interface import DriverError, MemberLimit
from chandlery.controller.planes.local.layout import EngineLayout
from chandlery.controller.planes.local.logins import BuiltinRoles
from chandlery.controller.planes.local.storage_usage import StorageProfile
from chandlery.controller.planes.logins import EngineLogin

Command = Sequence[str | Path]
MetricValues = dict[str, tuple[float, float | None]]
"""By each metric's key: its value, and its limit."""


@dataclass(frozen=True)
class ServerState:
    version: str
    needs_restart: bool = False
    members: list[Member] = field(default_factory=list)
    """Empty if it has only the one that answered."""
    pending_message: str = ""
    at_connection_limit: bool = False


class Server(ABC):
    blueprint: Blueprint
    roles: BuiltinRoles
    storage_profile: StorageProfile
    backup_format: str
    dump_format: DumpFormat | None = None
    """Set by a family that implements `stream_dump`."""
    max_members: MemberLimit | None = None
    tls_negotiation = "direct"
    """How TLS starts."""
    system_programs: Sequence[str] = ()
    """The programs that the machine must have. The first one's version is the release."""
    debian_packages = ""
    """The Debian packages that provide those programs."""
    toolsets: Sequence[Toolset] = ()
    """The programs that are fetched from conda-forge."""
    pinned_release = ""
    """The release, for an engine that is downloaded."""

    @property
    def release(self) -> str:
        if not self.system_programs:
            return self.pinned_release
        path = find_system_program(self.system_programs[0])
        return get_program_version(path) if path else ""

    @property
    def version_series(self) -> str:
        return ".".join(self.release.split(".")[:2])

    @property
    def host_problem(self) -> str | None:
        """Says why this machine cannot run it safely, though its programs are installed."""
        return None

    def initialise(self, layout: EngineLayout) -> None:
        """Creates an empty engine in `layout.data_folder()`. It runs as a job."""
        layout.make_engine_folder(layout.data_folder())

    @abstractmethod
    def prepare_command(
        self, layout: EngineLayout, ordinal: int, logins: Sequence[EngineLogin]
    ) -> Command:
        """Writes one member's configuration, and says how to run it."""

    def sidecar_programs(self, layout: EngineLayout) -> list[Program]:
        """Returns the programs that run beside the members."""
        return []

    @abstractmethod
    def endpoint_ports(self, layout: EngineLayout) -> dict[str, list[int]]:
        """Returns the ports by endpoint name."""

    @abstractmethod
    def reconcile(self, layout: EngineLayout) -> ServerState:
        """Observes the server through its first endpoint, and applies its settings."""

    @abstractmethod
    def reload_certificate(self, layout: EngineLayout) -> bool:
        """Makes the running programs read their certificate again. False until they have."""

    @abstractmethod
    def admit_remote_clients(self, layout: EngineLayout) -> None:
        """Lets tenants log in through the public proxy, and keeps the controller's login out."""

    def settings_problem(self, layout: EngineLayout) -> str | None:
        """Reports an invalid setting that the blueprint's patterns cannot catch."""
        return None

    def update_retained_engine(self, layout: EngineLayout, converge: Callable[[], bool]) -> bool:
        """Brings today's safeguards to an engine that an older release kept. False until then.

        `converge` is safe only if `inspect` finds every setting that matters.
        """
        return True

    def inspect(self, layout: EngineLayout) -> Json:
        """Returns the fields of a guessed configuration that the engine itself corrects."""
        return {}

    @abstractmethod
    def apply_logins(self, layout: EngineLayout, logins: Sequence[EngineLogin]) -> bool:
        """Keeps only these logins and enabled ones' sessions. False if a replica missed it."""

    def pause_background_writes(  # noqa: B027
        self, layout: EngineLayout, access: StorageAccess | None
    ) -> None:
        """Stops or resumes what tenants can make the server write without having a session."""

    @abstractmethod
    def reclaim_storage(self, layout: EngineLayout, access: StorageAccess) -> None:
        """Frees space in a blocked server that its tenants have no means to free."""

    @abstractmethod
    def log_in(self, layout: EngineLayout, username: str, password: str) -> None: ...

    def default_endpoint(self, layout: EngineLayout, role: str) -> str | None:
        return None

    @abstractmethod
    def connection_values(
        self, layout: EngineLayout, credential: ServiceCredential, endpoint: ServiceEndpoint
    ) -> dict[str, str]:
        """Returns the keys of a delivered Secret."""

    @abstractmethod
    def read_metrics(self, layout: EngineLayout, ordinal: int) -> MetricValues:
        """Reads a member's metrics. The driver adds storage, CPU and memory."""

    def read_extra_log(self, layout: EngineLayout, ordinal: int) -> str:
        """Returns what the member logs outside its standard output."""
        return ""

    @abstractmethod
    def write_backup(self, layout: EngineLayout, folder: Path) -> None:
        """Writes a backup's files. It runs as a job."""

    def stream_dump(self, layout: EngineLayout) -> DumpChunks:
        """Streams the data in `dump_format`, as `Dumps.stream_dump` describes."""
        raise NotImplementedError

    def restore_files(self, layout: EngineLayout, backup: Path) -> None:
        """Creates the data folder for a restore. Override it if a backup is a whole data folder."""
        self.initialise(layout)
        self.unpack_backup(layout, backup)

    def unpack_backup(self, layout: EngineLayout, backup: Path) -> None:  # noqa: B027
        """Runs the part of a restore that comes before the scratch server starts."""

    def load_backup(self, layout: EngineLayout, backup: Path) -> None:  # noqa: B027
        """Runs the part of a restore that needs the scratch server."""


def require_program(name: str) -> Path:
    if (path := find_system_program(name)) is None:
        raise DriverError(f"{name} is no longer installed on the data plane.")
    return path


def run_as_engine_user(layout: EngineLayout, command: Command, **options: Any) -> None:
    """Runs a command as the engines' user, and raises its error line if it fails."""
    defaults: dict[str, Any] = {"stdout": subprocess.DEVNULL, "env": layout.environment, "cwd": "/"}
    result = subprocess.run(
        command,
        stderr=subprocess.PIPE,
        check=False,
        **defaults | subprocess_user_options(layout.account) | options,
    )
    if result.returncode:
        raise DriverError(
            layout.plane.redact_paths(find_error_line(result.stderr.decode(errors="replace")))
        )


def find_error_line(log: str) -> str:
    """Returns the first error in a log's last lines. Later ones only report the shutdown."""
    lines = log.strip().splitlines()[-15:] or ["The program exited with no output."]
    # A traceback indents the source that it quotes.
    errors = (line for line in lines if "error" in line.lower() and not line.startswith("  "))
    return next(errors, lines[-1]).rpartition("] ")[2].strip()[:300]
