from functools import cache

from django.conf import settings

from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.telemetry import Door


@cache
def cluster() -> Cluster:
    """The console's own connection, made on first use so that `migrate` needs no cluster."""
    return Cluster(settings.KUBECONFIG)


def controller() -> Door:
    if settings.DEPLOYED:
        return Door.for_leader(cluster(), settings.TELEMETRY_TOKEN)
    return Door.for_home(settings.HOME)
