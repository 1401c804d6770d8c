"""Programs from conda-forge, fetched on first need and shared between homes."""

import asyncio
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
from filelock import FileLock
from pydantic import TypeAdapter

from chandlery.adapters.files import read_last_line
from chandlery.adapters.home import folder_from_environment
from chandlery.contract.errors import ChandleryError
from chandlery.contract.names import digest
from chandlery.contract.quantities import format_bytes


class DownloadError(ChandleryError):
    reason = "DownloadFailed"


def tools_folder() -> Path:
    return _cached_tools_folder(*map(os.environ.get, ("CHANDLERY_TOOLS", "XDG_CACHE_HOME", "HOME")))


@cache
def _cached_tools_folder(*depends_on: str | None) -> Path:
    """Resolved once: every step of an engine asks for it many times."""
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

    @property
    def prefix(self) -> Path:
        # Changed pins get a new folder, so programs that are running are never replaced.
        pins = chain(self.packages, self.wheels, *self.additions)
        return tools_folder() / f"{self.name}-{digest(' '.join(pins))}"

    @property
    def is_installed(self) -> bool:
        return (self.prefix / ".complete").exists()

    @property
    def progress(self) -> str:
        """How far a fetch has got, in words."""
        return read_last_line(self.progress_file) or "starting"

    @property
    def progress_file(self) -> Path:
        return Path(f"{self.prefix}.progress")

    def program(self, name: str) -> Path:
        return self.prefix / "bin" / name

    def fetch_command(self) -> list[str]:
        """Fetches in a process of its own, which can be polled, or interrupted at any moment."""
        return [sys.executable, "-m", __name__, TypeAdapter(Toolset).dump_json(self).decode()]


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
        done = subprocess.run(tools.fetch_command(), stdout=subprocess.PIPE, text=True, check=False)
        if not tools.is_installed:
            silent = f"Could not download {tools.name}: it ended with status {done.returncode}."
            raise DownloadError(done.stdout.strip() or silent)


def _fetch(tools: Toolset) -> None:
    # Engines may run as another user, who must be able to read their programs.
    os.umask(0o022)
    tools.prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{tools.prefix}.lock"):
        if tools.is_installed:
            return
        shutil.rmtree(tools.prefix, ignore_errors=True)
        try:
            asyncio.run(_install_packages(tools))
            _install_wheels(tools)
            _apply_additions(tools)
        except BaseException:
            shutil.rmtree(tools.prefix, ignore_errors=True)
            raise
        finally:
            tools.progress_file.unlink(missing_ok=True)
        (tools.prefix / ".complete").touch()


async def _install_packages(tools: Toolset) -> None:
    import rattler  # Large, and needed only here.

    downloads = tools.prefix.parent / "downloads"
    records = await rattler.solve(
        [os.environ.get("CHANDLERY_CONDA_CHANNEL", "conda-forge")],
        tools.packages,
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    installing = asyncio.ensure_future(
        rattler.install(
            records, tools.prefix, downloads / "packages", show_progress=sys.stderr.isatty()
        )
    )
    while not installing.done():
        # Each package is recorded there once it has been fetched and unpacked.
        done = len(list(tools.prefix.glob("conda-meta/*.json")))
        size = format_bytes(sum(each.size or 0 for each in records))
        with tools.progress_file.open("a") as file:
            print(f"{done} of {len(records)} packages, {size} in all", file=file)
        await asyncio.wait([installing], timeout=0.5)
    installing.result()


def _install_wheels(tools: Toolset) -> None:
    if not tools.wheels:
        return
    python = str(tools.program("python"))
    command = [python, "-I", "-m", "pip", "install", "--quiet", *tools.wheels]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise DownloadError(done.stderr.strip().rpartition("\n")[2])


def _apply_additions(tools: Toolset) -> None:
    for name, line in tools.additions:
        file = tools.prefix / name
        text = file.read_text("utf-8")
        file.unlink()  # It is a link to the package cache's copy.
        file.write_text(f"{text}\n{line}\n", "utf-8")


def find_system_program(name: str) -> Path | None:
    """For what conda-forge lacks. Servers are often installed outside a user's PATH."""
    found = shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))
    return Path(found) if found else None


def get_program_version(program: Path) -> str:
    """The first dotted number that it prints for `--version`."""
    return _cached_program_version(program, program.stat().st_mtime)


@cache
def _cached_program_version(program: Path, changed_at: float) -> str:
    said = subprocess.run([program, "--version"], capture_output=True, text=True, check=False)
    found = re.search(r"\s([0-9]+(\.[0-9]+)+)", said.stdout)
    return found[1] if found else "0"


def _main(wanted: Toolset) -> int:
    try:
        _fetch(wanted)
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        print(f"Could not download {wanted.name}: {' '.join(str(error).split())[:250]}", flush=True)
        return 1
    return 0


if __name__ == "__main__":
    # Skips Python's shutdown, during which rattler's native threads would still be running.
    os._exit(_main(TypeAdapter(Toolset).validate_json(sys.argv[1])))
