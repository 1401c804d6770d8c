"""Whether each part of a starting stack serves yet. Needs Django to be set up."""

from contextlib import suppress
from datetime import datetime

import urllib3
from kombu.exceptions import OperationalError

from catalog.queries import load_catalog
from chandlery.adapters.kube.cluster import Cluster
from chandlery.contract.kinds import ServiceDataPlane
from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.core.mirror.models import Service
from chandlery.core.mirror.queries import get_mirror_freshness
from console.celery import app as celery


def is_web_ready(url: str) -> bool:
    with suppress(urllib3.exceptions.HTTPError):
        return bool(urllib3.request("GET", f"{url}/readyz", timeout=5, retries=False).status)
    return False


def is_worker_ready() -> bool:
    with suppress(OperationalError):
        return bool(celery.control.ping(timeout=0.3, limit=1))
    return False


def is_mirror_synced(since: datetime) -> bool:
    now = get_mirror_freshness()
    return not now.stale and now.as_of is not None and now.as_of >= since


def is_controller_ready(admin: Cluster, plane: str, since: datetime) -> bool:
    beat = ServiceDataPlane.parse(admin.get(ServiceDataPlane.API, plane)).status.last_observed_at
    catalog = load_catalog()
    statuses = (
        [each.status for each in catalog.classes.values()],
        [each.status for each in catalog.plans.values()],
        [each.status for each in catalog.planes if each.name == plane],
    )
    judged = all(status.conditions for kind in statuses for status in kind)
    return beat is not None and beat >= since and judged


def list_unready_services(plane: str, since: datetime) -> list[str]:
    """Those that ran before, and have not been seen running since this start."""
    services = (row.resource for row in Service.objects.filter(placed=True))
    return [
        f"{each.namespace}/{each.name}"
        for each in services
        if each.provisioned and each.status.data_plane == plane and not each.deleting
        if not (each.hibernated or each.status.is_true(ServiceCondition.ENGINE_READY))
        or (each.status.last_observed_at or since) <= since
    ]
