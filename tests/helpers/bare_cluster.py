"""Runs a Kubernetes control plane on which Chandlery is not installed."""

from contextlib import contextmanager

from chandlery.adapters.home import Home
from chandlery.adapters.tools import ensure_installed
from chandlery.stack import control_plane, daemon


@contextmanager
def bare_cluster_in(folder):
    """Yields the home and the supervisor of a cluster without Chandlery."""
    home = Home(folder / "cluster")
    ensure_installed(control_plane.TOOLS)
    with daemon.run_supervisord(home) as processes:
        plane = control_plane.ControlPlane(home, processes)
        plane.start()
        plane.connect()
        plane.start_controllers()
        yield home, processes
