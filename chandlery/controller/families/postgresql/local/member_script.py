"""Runs one member's Patroni, and ensures that PostgreSQL never outlives it.

Left alone, an orphaned primary would go on taking writes beside its successor.
Runs on PostgreSQL's own Python, so it imports nothing of ours.
"""

import ctypes
import fcntl
import signal
import subprocess
import sys
from pathlib import Path

_PR_SET_PDEATHSIG = 1


def _stop_with_parent() -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


def main(config: str, folder: Path) -> int:
    with (folder / "lock").open("w") as lock:
        # Patroni shares the lock, so if this script is killed, the next one waits for Patroni.
        fcntl.flock(lock, fcntl.LOCK_EX)
        patroni = subprocess.Popen(
            [sys.executable, "-I", Path(__file__).with_name("patroni_script.py"), config],
            pass_fds=[lock.fileno()],
            preexec_fn=_stop_with_parent,  # noqa: PLW1509 (there are no threads here)
        )
        signal.signal(signal.SIGTERM, lambda *_: patroni.terminate())
        status = patroni.wait()
        if (folder / "data" / "postmaster.pid").exists():
            subprocess.run(
                ["pg_ctl", "stop", "-m", "immediate", "-D", folder / "data"], check=False
            )
        return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], Path(sys.argv[2])))
