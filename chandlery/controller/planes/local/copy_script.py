"""Runs a job as root, after copying another engine's folders to where the job's user can read.

The folder's owner reads and the job's user writes, so neither can lead root astray with a link.
It imports nothing of ours. Its last line of output says why it failed.
"""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

_FILE_CHANGED_STATUS = 1
"""tar's status when an archive grows or is pruned while it is read."""


def _run_as(uid: int, gid: int) -> dict[str, Any]:
    return {"user": uid, "group": gid, "extra_groups": [], "env": {"PATH": "/usr/bin:/bin"}}


def _copy(source: Path, target: Path, uid: int, gid: int) -> None:
    shutil.rmtree(target, ignore_errors=True)
    if not source.exists():  # The job says what is missing.
        return
    info, writer = source.lstat(), _run_as(uid, gid)
    subprocess.run(["mkdir", "-m", "700", target], check=True, **writer)
    pack: list[str | Path] = ["tar", "-C", source, "--format=posix", "-cf", "-", "."]
    with subprocess.Popen(pack, stdout=subprocess.PIPE, **_run_as(info.st_uid, info.st_gid)) as tar:
        unpacked = subprocess.run(
            ["tar", "-C", target, "-xf", "-"],
            stdin=tar.stdout,
            stderr=subprocess.PIPE,
            text=True,
            check=False,
            **writer,
        )
    if unpacked.returncode:
        cause = unpacked.stderr.partition("\n")[0].rpartition(": ")[2]
        sys.exit(f"The backup cannot be copied to the new service: {cause}.")
    if tar.returncode not in (0, _FILE_CHANGED_STATUS):
        sys.exit("The backup cannot be read: some of its files are closed to their own service.")


def main(spec: dict[str, Any], command: list[str]) -> int:
    # The job gets the signal too, and must be waited for.
    signal.signal(signal.SIGTERM, lambda *_: None)
    try:
        for source, target in spec["copies"].items():
            _copy(Path(source), Path(target), spec["uid"], spec["gid"])
        return subprocess.run(command, check=False).returncode
    finally:
        for target in spec["copies"].values():
            shutil.rmtree(target, ignore_errors=True)


if __name__ == "__main__":
    sys.exit(main(json.loads(sys.argv[1]), sys.argv[2:]))
