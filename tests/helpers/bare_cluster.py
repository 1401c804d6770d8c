from contextlib import contextmanager

from chandlery.adapters.home import Home
from chandlery.adapters.tools import ensure_installed
from chandlery.stack import control_plane, daemon


@contextmanager
def bare_cluster_in(folder):
    """A cluster that has never heard of Chandlery. Yields its home, and what supervises it."""
    home = Home(folder / "cluster")
    ensure_installed(control_plane.TOOLS)
    with daemon.run_supervisord(home) as processes:
        plane = control_plane.ControlPlane(home, processes)
        plane.start()
        plane.connect()
        plane.start_controllers()
        yield home, processes
