"""Runs a local data plane's controller: `python -m chandlery.controller KUBECONFIG PLANE`."""

import logging
import socket
import sys
from pathlib import Path

from chandlery.adapters import monitoring
from chandlery.adapters.home import Home
from chandlery.adapters.kube.leader_election import CONTROLLER_LEASE, LeaseLostError, run_as_leader
from chandlery.adapters.telemetry import TelemetryEndpoint
from chandlery.controller.decision_log import LoggingCluster
from chandlery.controller.families.registry import build_local_plane
from chandlery.controller.manager import Controller
from chandlery.controller.metrics_recorder import MetricsRecorder
from chandlery.controller.planes.recovery_log import RecoveryLog


def main(kubeconfig: str, plane_name: str) -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(name)s %(message)s")
    logging.getLogger("leaderelection").setLevel(logging.WARNING)
    cluster = LoggingCluster(Path(kubeconfig))
    home = Home.from_environment()
    monitoring.serve_in_stack(home, "controller")
    recorder = MetricsRecorder(home.private_folder("metrics") / "metrics.sqlite3")
    controller = Controller(
        cluster,
        build_local_plane(plane_name, home),
        recorder,
        TelemetryEndpoint.for_home(home),
        RecoveryLog(home),
    )
    # A home runs one controller at a time, so its successor may take the Lease at once.
    try:
        run_as_leader(
            cluster, CONTROLLER_LEASE, f"{plane_name}@{socket.gethostname()}", controller.run
        )
    except LeaseLostError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main(*sys.argv[1:])
