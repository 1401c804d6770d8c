from functools import cache

from django.conf import settings

from adapters.kube.cluster import Cluster


@cache
def cluster() -> Cluster:
    """The console's own connection, made on first use so that `migrate` needs no cluster."""
    return Cluster(settings.KUBECONFIG)
