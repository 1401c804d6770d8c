"""The console's connections to the cluster and to the controller."""

from functools import cache

from django.conf import settings

from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.telemetry import TelemetryEndpoint


@cache
def get_cluster() -> Cluster:
    """Returns the console's own connection. It is lazy, so that `migrate` needs no cluster."""
    return Cluster(settings.KUBECONFIG)


def get_controller_endpoint() -> TelemetryEndpoint:
    if settings.DEPLOYED:
        return TelemetryEndpoint.for_leader(get_cluster(), settings.TELEMETRY_TOKEN)
    return TelemetryEndpoint.for_home(settings.HOME)
