"""Makes every member read its configuration files and certificate again. Connections stay."""

from contextlib import suppress

from chandlery.controller.families.postgresql.local.releases import DEFAULT_TOOLS
from chandlery.controller.planes.interface import DriverError
from chandlery.controller.planes.local.layout import EngineLayout
from chandlery.controller.planes.local.server import run_as_engine_user


def signal_reload(layout: EngineLayout) -> None:
    """Sends a signal, which unlike SQL also reaches a member that is still starting."""
    pg_ctl = DEFAULT_TOOLS.program("pg_ctl")
    for pid_file in layout.root.glob("member-*/data/postmaster.pid"):
        with suppress(DriverError):  # It has stopped, and reads the files when it starts.
            run_as_engine_user(layout, [pg_ctl, "reload", f"--pgdata={pid_file.parent}"])
