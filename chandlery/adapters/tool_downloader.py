"""The process that downloads one toolset, which it is given as JSON."""

import asyncio
import os
import shutil
import subprocess
import sys

import rattler
from filelock import FileLock
from pydantic import TypeAdapter

from chandlery.adapters.tools import DownloadError, Toolset
from chandlery.contract.quantities import format_bytes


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
            _write_scripts(tools)
        except BaseException:
            shutil.rmtree(tools.prefix, ignore_errors=True)
            raise
        finally:
            tools.progress_file.unlink(missing_ok=True)
        (tools.prefix / ".complete").touch()


async def _install_packages(tools: Toolset) -> None:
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
        size = format_bytes(sum(record.size or 0 for record in records))
        with tools.progress_file.open("a") as file:
            print(f"{done} of {len(records)} packages, {size} in all", file=file)
        await asyncio.wait([installing], timeout=0.5)
    installing.result()


def _install_wheels(tools: Toolset) -> None:
    if not tools.wheels:
        return
    python = str(tools.program("python"))
    command = [python, "-I", "-m", "pip", "install", "--quiet", *tools.wheels]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        raise DownloadError(result.stderr.strip().rpartition("\n")[2])


def _apply_additions(tools: Toolset) -> None:
    for name, line in tools.additions:
        file = tools.prefix / name
        text = file.read_text("utf-8")
        file.unlink()  # It is a link to the package cache's copy.
        file.write_text(f"{text}\n{line}\n", "utf-8")


def _write_scripts(tools: Toolset) -> None:
    for name, text in tools.scripts:
        file = tools.prefix / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, "utf-8")
        file.chmod(0o755)


def _main(tools: Toolset) -> int:
    try:
        _fetch(tools)
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        print(f"Could not download {tools.name}: {' '.join(str(error).split())[:250]}", flush=True)
        return 1
    return 0


if __name__ == "__main__":
    # Skips Python's shutdown, during which rattler's native threads would still be running.
    os._exit(_main(TypeAdapter(Toolset).validate_json(sys.argv[1])))
