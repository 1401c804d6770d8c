"""Patroni's callback: points the service's one port at the member that became primary.

It needs no controller. Runs on PostgreSQL's own Python, so it imports nothing of ours.
"""

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path


def main(run: Path, port: int, role: str) -> None:
    if role != "primary":
        return
    partial = run / f".primary-{port}"
    partial.write_text(f"server 127.0.0.1:{port};\n")
    partial.replace(run / "primary.conf")
    # An nginx that is not running yet reads the file when it starts.
    with suppress(OSError, ValueError):
        pid = int((run / "nginx.pid").read_text())
        if str(run).encode() in Path(f"/proc/{pid}/cmdline").read_bytes():
            os.kill(pid, signal.SIGHUP)


if __name__ == "__main__":
    run_folder, member_port, _action, new_role, _scope = sys.argv[1:]
    main(Path(run_folder), int(member_port), new_role)
