"""A stand-in for `systemctl`, which runs the units' own commands as systemd would.

It records every call. With STAND_IN_RUNS set, it also starts each `ExecStart` with only the unit's
variables, waits for `READY=1`, follows `Requires`, and stops a unit with SIGTERM to its main
process. It has no control groups, and restarts nothing by itself.
"""

import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path


def install(folder, *, runs=False):
    """Returns the variables with which `chandlery` uses the stand-in, and a folder for units."""
    for name in ("bin", "units", "manager"):
        (folder / name).mkdir()
    scripts = {
        "systemctl": f'exec {shlex.join([sys.executable, "-I", __file__, str(folder)])} "$@"',
        "loginctl": f'echo loginctl "$@" >> {shlex.quote(str(folder / "manager/calls"))}',
    }
    for name, line in scripts.items():
        (folder / "bin" / name).write_text(f"#!/bin/sh\n{line}\n")
        (folder / "bin" / name).chmod(0o755)
    return {
        "PATH": f"{folder / 'bin'}:{os.environ['PATH']}",
        "CHANDLERY_SYSTEMD_DIR": str(folder / "units"),
        "STAND_IN_RUNS": "yes" if runs else "",
    }


def list_calls(folder):
    file = folder / "manager/calls"
    return file.read_text().splitlines() if file.exists() else []


class Manager:
    def __init__(self, folder):
        self.units, self.state = folder / "units", folder / "manager"

    def values(self, unit, key):
        lines = re.findall(f"^{key}=(.*)", (self.units / unit).read_text(), re.MULTILINE)
        return [word.replace("%%", "%") for line in lines for word in shlex.split(line)]

    def pid(self, unit):
        try:
            pid = int((self.state / f"{unit}.pid").read_text())
            return pid if Path(f"/proc/{pid}/cmdline").read_bytes() else None
        except OSError:
            return None

    def start(self, unit):
        for required in self.values(unit, "Requires"):
            self.start(required)
        if self.pid(unit):
            return
        address = f"chandlery-test-{os.getpid()}-{unit}"
        variables = dict(item.split("=", 1) for item in self.values(unit, "Environment"))
        with (
            socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notifications,
            (self.state / f"{unit}.log").open("a") as log,
        ):
            notifications.bind(f"\0{address}")
            notifications.settimeout(0.2)
            process = subprocess.Popen(
                [word.replace("$$", "$") for word in self.values(unit, "ExecStart")],
                env=variables | {"NOTIFY_SOCKET": f"@{address}"},
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            (self.state / f"{unit}.pid").write_text(str(process.pid))
            while process.poll() is None:
                try:
                    if b"READY=1" in notifications.recv(4096).split(b"\n"):
                        return
                except TimeoutError:
                    continue
        sys.exit(f"Job for {unit} failed.")

    def stop(self, unit):
        for other in self.units.iterdir():
            if unit in self.values(other.name, "Requires"):
                self.stop(other.name)
        if pid := self.pid(unit):
            os.kill(pid, signal.SIGTERM)
        while self.pid(unit):
            time.sleep(0.1)


def main(folder, arguments):
    manager = Manager(folder)
    with (manager.state / "calls").open("a") as calls:
        print(*arguments, file=calls)
    verb, *units = (word for word in arguments if not word.startswith("--"))
    for unit in units:
        enabled = manager.state / f"{unit}.enabled"
        if verb == "enable":
            enabled.touch()
        elif verb == "disable":
            enabled.unlink()
        elif verb == "is-enabled":
            print("enabled" if enabled.exists() else "disabled")
        elif verb == "is-active":
            print("active" if manager.pid(unit) else "inactive")
        if verb in ("stop", "restart") or "--now" in arguments:
            manager.stop(unit)
        if verb in ("start", "restart") and os.environ["STAND_IN_RUNS"]:
            manager.start(unit)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
