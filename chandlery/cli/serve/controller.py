"""`chandlery serve controller`: runs a Kubernetes data plane, with leader election."""

import logging
import logging.config
import tempfile
import threading
from pathlib import Path

from chandlery.adapters import json_logs, monitoring
from chandlery.adapters.environment import pod_ip, pod_name
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import KubeError
from chandlery.adapters.kube.leader_election import CONTROLLER_LEASE, run_as_leader
from chandlery.adapters.shutdown import create_stop_event, run_and_exit
from chandlery.adapters.telemetry import TelemetryEndpoint, get_telemetry_token
from chandlery.contract.errors import ChandleryError
from chandlery.contract.kinds import ServiceDataPlane
from chandlery.controller.decision_log import LoggingCluster
from chandlery.controller.families.registry import build_kubernetes_plane
from chandlery.controller.manager import Controller
from chandlery.controller.metrics_recorder import MetricsRecorder

_DRIVER = "kubernetes"
TELEMETRY_PORT = 8001
_RETRY_SECONDS = 3

log = logging.getLogger(__name__)


def run(plane: str) -> None:
    stop = create_stop_event()
    logging.config.dictConfig(json_logs.logging_config())
    logging.captureWarnings(capture=True)
    telemetry = TelemetryEndpoint(pod_ip(), TELEMETRY_PORT, get_telemetry_token())
    cluster = LoggingCluster(None)
    monitoring.serve(pod_ip())
    recorder = MetricsRecorder(Path(tempfile.gettempdir()) / "chandlery-metrics.sqlite3")

    def reconcile() -> None:
        Controller(cluster, build_kubernetes_plane(plane, cluster), recorder, telemetry).run()

    def stand_by() -> None:
        if _wait_for_plane(cluster, plane, stop):
            run_as_leader(
                cluster, CONTROLLER_LEASE, telemetry.lease_identity(pod_name()), reconcile, stop
            )

    run_and_exit(stand_by)


def _wait_for_plane(cluster: Cluster, name: str, stop: threading.Event) -> bool:
    """Waits for the data plane, which is applied after the chart. Returns False if stopped."""
    logged = ""
    while not stop.is_set():
        try:
            driver = cluster.get(ServiceDataPlane.API, name)["spec"]["driver"]
        except KubeError as error:
            if logged != str(error):
                log.warning("Waiting for the ServiceDataPlane %s: %s", name, logged := str(error))
            stop.wait(_RETRY_SECONDS)
            continue
        if driver != _DRIVER:
            raise ChandleryError(
                f"The data plane {name} has the driver {driver}. A pod runs only {_DRIVER}."
            )
        return True
    return False
