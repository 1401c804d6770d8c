"""Builds the rows of the fleet's CSV export."""

from collections.abc import Iterator
from datetime import datetime
from itertools import chain, islice

from chandlery.core.mirror.models import Service
from chandlery.core.ui.badges import badge_for, is_ready_without_problems, is_status_stale
from services.queries import has_stuck_operation
from services.retained import ServiceListing, to_service_row
from services.service_info import ServiceInfo, describe_services

_CHUNK_SIZE = 500
COLUMNS = (
    *("organization", "project", "service", "display_name", "uid", "engine", "plan"),
    *("state", "since", "reason", "members", "last_backup", "last_proven", "last_observed"),
    *("stuck_operation", "backups_failing", "behind_catalog", "created", "near_limit"),
)


def iter_export_rows(fleet: ServiceListing) -> Iterator[list[object]]:
    stuck = set(Service.objects.filter(has_stuck_operation()).values_list("uid", flat=True))
    rows = chain(fleet.services.iterator(_CHUNK_SIZE), map(to_service_row, fleet.retained_records))
    while chunk := list(islice(rows, _CHUNK_SIZE)):
        yield from (_build_row(info, info.row.uid in stuck) for info in describe_services(chunk))


def _build_row(info: ServiceInfo, stuck: bool) -> list[object]:
    row, service, project = info.row, info.service, info.project
    status, stale = service.status, is_status_stale(service)
    if stale:
        reason = "Not observed lately."
    else:
        reason = "" if is_ready_without_problems(service) else service.status_message
    cells = (
        *(project.organization.name if project else "", row.namespace, row.name),
        *(row.display_name, row.uid, info.engine_title, row.plan_name),
        *(badge_for(service).label, row.observed_at if stale else row.phase_since, reason),
        *(status.topology.instances, status.last_backup and status.last_backup.completed_at),
        status.last_proven and status.last_proven.completed_at,
        *(row.observed_at, stuck, row.backups_failing, row.revision_outdated),
        *(row.created_at, row.near_limit),
    )
    return [f"{cell:%Y-%m-%dT%H:%M:%SZ}" if isinstance(cell, datetime) else cell for cell in cells]
