"""Lists the engines that `Retain` left running among the services that are still managed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from chandlery.core.mirror.models import DeletedServiceRecord, Service
from chandlery.core.ui.paging import fetch_in_order


def retained_engine_records() -> QuerySet[DeletedServiceRecord]:
    """Returns the records whose engine still runs and whose service has gone, the newest first."""
    return DeletedServiceRecord.objects.filter(
        Q(manifest__status__engineRemoved__isnull=True) | Q(manifest__status__engineRemoved=False),
        ~Exists(Service.objects.filter(uid=OuterRef("service_uid"))),
        manifest__spec__engine__isnull=False,
    ).order_by("-created_at", "-id")


def to_service_row(record: DeletedServiceRecord) -> Service:
    """Returns the record's engine as a service row, which is never saved."""
    service = record.resource.as_service()
    return Service.from_manifest(service.manifest() | {"status": service.status.to_json()})


@dataclass(frozen=True)
class ServiceListing(Sequence[Service]):
    """A list of services and the retained engines that follow it, to be sliced into pages."""

    services: QuerySet[Service]
    retained_records: QuerySet[DeletedServiceRecord]

    @cached_property
    def _counts(self) -> tuple[int, int]:
        return self.services.count(), self.retained_records.count()

    def __len__(self) -> int:
        return sum(self._counts)

    def __getitem__(self, index: Any) -> Any:
        page = range(len(self))[index]
        if isinstance(page, int):
            return self[page : page + 1][0]
        services, retained = self._counts
        rest = slice(max(page.start - services, 0), max(page.stop - services, 0))
        records = self.retained_records[rest] if retained else ()
        ids = self.services.values_list("pk", flat=True)[page.start : page.stop]
        return [*fetch_in_order(self.services, ids), *map(to_service_row, records)]
