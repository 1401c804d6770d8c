"""The fleet as rows of a spreadsheet."""

from collections.abc import Iterator
from datetime import datetime
from itertools import chain, islice

from chandlery.core.mirror.models import Service
from chandlery.core.ui.badges import badge_for, is_fine, is_unobserved
from services.kept import ServicesThenKept, as_row
from services.queries import Described, describe, has_stuck_operation

_CHUNK = 500
COLUMNS = (
    *("organization", "project", "service", "display_name", "uid", "engine", "plan"),
    *("state", "since", "reason", "members", "last_backup", "last_proven", "last_observed"),
    *("stuck_operation", "backups_failing", "behind_catalog", "created", "near_limit"),
)


def rows_of(fleet: ServicesThenKept) -> Iterator[list[object]]:
    stuck = set(Service.objects.filter(has_stuck_operation()).values_list("uid", flat=True))
    everyone = chain(fleet.services.iterator(_CHUNK), map(as_row, fleet.retained_records))
    while chunk := list(islice(everyone, _CHUNK)):
        yield from (_row(each, each.row.uid in stuck) for each in describe(chunk))


def _row(described: Described, stuck: bool) -> list[object]:
    row, service, project = described.row, described.service, described.project
    status, unknown = service.status, is_unobserved(service)
    reason = (
        "Not observed lately." if unknown else "" if is_fine(service) else service.status_message
    )
    cells = (
        *(project.organization.name if project else "", row.namespace, row.name),
        *(row.display_name, row.uid, described.engine_title, row.plan_name),
        *(badge_for(service).label, row.observed_at if unknown else row.since, reason),
        *(status.topology.instances, status.last_backup and status.last_backup.completed_at),
        status.last_proven and status.last_proven.completed_at,
        *(row.observed_at, stuck, row.backups_failing, row.behind, row.created_at, row.near_limit),
    )
    return [f"{each:%Y-%m-%dT%H:%M:%SZ}" if isinstance(each, datetime) else each for each in cells]
