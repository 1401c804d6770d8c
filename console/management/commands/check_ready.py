"""Checks whether a part of the embedded stack has started."""

from contextlib import suppress
from datetime import datetime
from typing import Any

from celery.exceptions import OperationalError
from django.core.management.base import BaseCommand, CommandError, CommandParser

from catalog.queries import load_catalog
from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.core.mirror.models import Service
from chandlery.core.mirror.queries import get_mirror_freshness
from console.celery import app as celery


class Command(BaseCommand):
    help = "Fails unless a part of the stack is ready. `chandlery up` polls it while starting."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("part", choices=("mirror", "worker", "catalog", "services"))
        parser.add_argument("plane", help="The name of the stack's data plane.")
        parser.add_argument(
            "since",
            type=datetime.fromisoformat,
            help="The stack's start: ISO 8601, with an offset.",
        )

    def handle(self, *_: Any, part: str, plane: str, since: datetime, **__: Any) -> None:
        if part == "mirror" and not _is_mirror_synced(since):
            raise CommandError("The mirror has not caught up with the cluster.")
        if part == "worker" and not _is_worker_ready():
            raise CommandError("The worker does not answer.")
        if part == "catalog" and not _is_catalog_reconciled(plane):
            raise CommandError("The controller has not reconciled the whole catalog.")
        if part == "services" and (unready := _list_unready_services(plane, since)):
            raise CommandError(f"Not ready yet: {', '.join(unready)}")


def _is_mirror_synced(since: datetime) -> bool:
    freshness = get_mirror_freshness()
    return not freshness.stale and freshness.as_of is not None and freshness.as_of >= since


def _is_worker_ready() -> bool:
    with suppress(OperationalError):
        return bool(celery.control.ping(timeout=0.3, limit=1))
    return False


def _is_catalog_reconciled(plane: str) -> bool:
    catalog = load_catalog()
    return (
        all(class_.status.conditions for class_ in catalog.classes.values())
        and all(plan.status.conditions for plan in catalog.plans.values())
        and all(
            data_plane.status.conditions
            for data_plane in catalog.planes
            if data_plane.name == plane
        )
    )


def _list_unready_services(plane: str, since: datetime) -> list[str]:
    """Lists the services that ran before, and have not been seen running since this start."""
    services = (row.resource for row in Service.objects.filter(placed=True))
    return [
        f"{service.namespace}/{service.name}"
        for service in services
        if service.provisioned and service.status.data_plane == plane and not service.deleting
        if not (service.hibernated or service.status.is_true(ServiceCondition.ENGINE_READY))
        or (service.status.last_observed_at or since) <= since
    ]
