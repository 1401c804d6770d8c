"""The `/readyz` and `/healthz` endpoints."""

from contextlib import suppress
from http import HTTPStatus

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from chandlery.adapters.kube.errors import KubeError
from chandlery.core.mirror.connection import get_cluster
from chandlery.core.mirror.queries import get_mirror_freshness


def _is_cluster_reachable() -> bool:
    with suppress(KubeError):  # Its kubeconfig may be unreadable.
        return get_cluster().is_ready()
    return False


@login_not_required
@require_safe
def readyz(request: HttpRequest) -> HttpResponse:
    if not settings.DEPLOYED and settings.HOME.starting_marker.exists():
        problem = "The stack is starting."
    elif get_mirror_freshness().stale:
        problem = "The mirror is not following the cluster."
    elif not _is_cluster_reachable():
        problem = "The Kubernetes API does not answer."
    else:
        return HttpResponse("ok\n", "text/plain")
    return HttpResponse(f"{problem}\n", "text/plain", HTTPStatus.SERVICE_UNAVAILABLE)


@login_not_required
@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    """Reports whether this process can serve pages, which needs neither mirror nor cluster."""
    try:
        get_mirror_freshness()
    except DatabaseError:
        problem = "The database does not answer, or is not migrated.\n"
        return HttpResponse(problem, "text/plain", HTTPStatus.SERVICE_UNAVAILABLE)
    return HttpResponse("ok\n", "text/plain")
