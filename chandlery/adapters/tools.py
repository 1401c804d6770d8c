"""Programs from conda-forge, fetched on first need and shared between homes."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path

import platformdirs
from pydantic import TypeAdapter

from chandlery.adapters.files import read_last_line
from chandlery.adapters.home import folder_from_environment
from chandlery.contract.errors import ChandleryError
from chandlery.contract.names import digest


class DownloadError(ChandleryError):
    reason = "DownloadFailed"


def tools_folder() -> Path:
    return _cached_tools_folder(*map(os.environ.get, ("CHANDLERY_TOOLS", "XDG_CACHE_HOME", "HOME")))


@cache
def _cached_tools_folder(*depends_on: str | None) -> Path:
    """Resolves the folder once, since every step of an engine asks for it many times."""
    default = platformdirs.user_cache_path("chandlery")
    return folder_from_environment("CHANDLERY_TOOLS", "/var/cache/chandlery", default)


@dataclass(frozen=True)
class Toolset:
    """One conda prefix. `wheels` are installed with the Python among its `packages`."""

    name: str
    packages: tuple[str, ...]
    wheels: tuple[str, ...] = ()
    additions: tuple[tuple[str, str], ...] = ()
    """Installed files, each with a line to add to it."""
    scripts: tuple[tuple[str, str], ...] = ()
    """Executable files to add, each with its text."""

    @property
    def prefix(self) -> Path:
        # Changed pins get a new folder, so programs that are running are never replaced.
        pins = chain(self.packages, self.wheels, *self.additions, *self.scripts)
        return tools_folder() / f"{self.name}-{digest(' '.join(pins))}"

    @property
    def is_installed(self) -> bool:
        return (self.prefix / ".complete").exists()

    @property
    def progress(self) -> str:
        """The download's progress, as a line of text."""
        return read_last_line(self.progress_file) or "starting"

    @property
    def progress_file(self) -> Path:
        return Path(f"{self.prefix}.progress")

    def program(self, name: str) -> Path:
        return self.prefix / "bin" / name

    def fetch_command(self) -> list[str]:
        """Returns the command that downloads it: a process can be polled or interrupted safely."""
        as_json = TypeAdapter(Toolset).dump_json(self).decode()
        return [sys.executable, "-m", "chandlery.adapters.tool_downloader", as_json]


ETCD = Toolset("etcd", ("etcd==3.4.16",))
HELM = Toolset("helm", ("kubernetes-helm==4.2.0",))
KUBERNETES = Toolset("kubernetes", ("kubernetes-server==1.34.3", "kubernetes-client==1.34.3"))
KUSTOMIZE = Toolset("kustomize", ("kustomize==5.8.1",))
NGINX = Toolset("nginx", ("nginx==1.30.0",))
VALKEY = Toolset("valkey", ("valkey-server==9.1.0",))


def ensure_installed(toolsets: Iterable[Toolset]) -> None:
    for tools in toolsets:
        if tools.is_installed:
            continue
        print(f"Downloading {tools.name}…", flush=True)
        # Progress bars go to the terminal; the one line that explains a failure comes back here.
        result = subprocess.run(
            tools.fetch_command(), stdout=subprocess.PIPE, text=True, check=False
        )
        if not tools.is_installed:
            fallback = f"Could not download {tools.name}: exit status {result.returncode}."
            raise DownloadError(result.stdout.strip() or fallback)


def find_system_program(name: str) -> Path | None:
    """Finds a program that conda-forge lacks, also in /usr/sbin, where servers often are."""
    path = shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))
    return Path(path) if path else None


def get_program_version(program: Path) -> str:
    """Returns the first dotted number that the program prints for `--version`."""
    return _cached_program_version(program, program.stat().st_mtime)


@cache
def _cached_program_version(program: Path, changed_at: float) -> str:
    result = subprocess.run([program, "--version"], capture_output=True, text=True, check=False)
    match = re.search(r"\s([0-9]+(\.[0-9]+)+)", result.stdout)
    return match[1] if match else "0"
