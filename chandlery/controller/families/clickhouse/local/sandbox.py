"""Keeps the engine from opening connections. Release 18.16 has no grant or setting for that."""

from pathlib import Path

from chandlery.adapters.tools import Toolset
from chandlery.controller.families.shared.scripts import read_script
from chandlery.controller.planes.local.layout import EngineLayout
from chandlery.controller.planes.local.server import Command

# The launcher gets a Python of its own: the engines' user may be unable to read ours.
TOOLS = Toolset("seccomp", ("libseccomp==2.6.0", "python=3.12", "pip"), ("pyseccomp==0.1.2",))
_LAUNCHER_SOURCE = read_script(__package__, "launcher.py")
_SECCOMP_ACTIONS_FILE = Path("/proc/sys/kernel/seccomp/actions_avail")


def find_problem() -> str | None:
    """Says why this machine cannot confine the engine, if it cannot."""
    if (
        _SECCOMP_ACTIONS_FILE.exists()
        and "errno" in _SECCOMP_ACTIONS_FILE.read_text("utf-8").split()
    ):
        return None
    return (
        "This machine has no seccomp filters, which keep ClickHouse from connecting to its other"
        " ports. Run Chandlery on Linux 4.14 or newer, with seccomp enabled."
    )


def wrap_command(layout: EngineLayout, command: Command) -> Command:
    return [
        TOOLS.program("python"),
        "-I",
        layout.write_config("launcher.py", _LAUNCHER_SOURCE),
        *command,
    ]
