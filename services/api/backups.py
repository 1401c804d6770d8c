"""REST endpoints that list a project's backups and restore one to a new service."""

from datetime import datetime

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Query, Router
from pydantic import Field

from catalog.project_catalog import ProjectCatalog
from chandlery.contract.errors import refusal
from chandlery.contract.kinds.backup import BackupOrigin, BackupPhase
from chandlery.contract.kinds.service_status import UnloggedTables
from chandlery.contract.meta import Json, utc_now
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.recovery import recoverable_range, require_usable_backup
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.policy import Action, access_project
from chandlery.core.mirror import models
from chandlery.core.rest.idempotency import get_request_key
from chandlery.core.rest.paging import Page, PagingParams, paginate
from chandlery.core.rest.schemas import InputSchema, Name, NoteText, OutputSchema
from chandlery.core.rest.writes import WriteParams
from chandlery.core.ui.badges import badge_for
from services import queries
from services.api.operations import OPERATION_RESPONSES, accepted_response
from services.api.service_inputs import (
    ComputeInput,
    DeletionPolicyInput,
    StorageInput,
    TopologyInput,
)
from services.commands.restores import request_restore
from services.restore_requests import (
    build_restore_request,
    build_restore_target,
    get_restore_offers,
)

router = Router(tags=["Backups"], by_alias=True)
_LIST_PATH, _DETAIL_PATH = "/projects/{project}/backups", "/projects/{project}/backups/{backup}"


class Backup(OutputSchema):
    name: str
    """As `{backup}` in paths."""
    project: str
    """The project that has it."""
    service: str
    """The service that was backed up. It may be gone."""
    service_uid: str
    """That service's UID."""
    plan: str
    """That service's plan."""
    backup_id: str | None
    """What `RestoreInPlace` asks for."""
    origin: BackupOrigin
    """What caused it."""
    phase: BackupPhase
    """`Completed` means written and verified."""
    state: str
    """The phase as the console labels it, or `Expired`."""
    message: str
    """Why it failed."""
    restorable: bool
    """Whether its files are there."""
    size_bytes: int | None
    """Its size."""
    started_at: datetime | None
    """When it began."""
    completed_at: datetime | None
    """When it completed or failed."""
    retain_until: datetime | None
    """When it is removed, unless it is a live service's last good one."""
    recovers_from: datetime | None
    """The earliest `targetTime`, where there is an archive."""
    recovers_until: datetime | None
    """The latest `targetTime`, where there is an archive."""
    unlogged_tables: UnloggedTables | None
    """The tables that it holds without their rows, if that was recorded."""

    @classmethod
    def from_row(cls, row: models.Backup) -> "Backup":
        backup = row.resource
        state, recovery = backup.status.backup, backup.status.recovery
        earliest, latest = recoverable_range(backup, utc_now()) or (None, None)
        return cls(
            name=row.name,
            project=row.namespace,
            service=row.service_name,
            service_uid=row.service_uid,
            plan=backup.spec.plan_name,
            backup_id=state.id,
            origin=backup.spec.origin,
            phase=state.phase,
            state=badge_for(backup).label,
            message=state.message,
            restorable=backup.usable and not backup.deleting,
            size_bytes=state.size_bytes,
            started_at=state.started_at,
            completed_at=state.completed_at,
            retain_until=recovery.retain_until if recovery else None,
            recovers_from=earliest,
            recovers_until=latest,
            unlogged_tables=recovery.unlogged_tables if recovery else None,
        )


class BackupQuery(PagingParams):
    service: str = Field("", max_length=253)
    """Only those of the service that has this name now or, with `deleted`, of those that had it."""
    deleted: bool = False
    """Only those that deleted services have left."""


class NewRestore(InputSchema):
    """An omitted field is as the source had it at the backup, except break-glass and exposure."""

    name: Name = Field(examples=["orders-copy"])
    """The new service's name, which may be a deleted source's. It gets its own address and
    passwords."""
    plan: Name | None = None
    """Its plan. Default: the source's."""
    target_time: str | None = Field(None, max_length=40)
    """A time that the backup covers, such as `2026-03-01T12:00:00Z`. Default: its end."""
    topology: TopologyInput | None = None
    """Its members. Default: the source's, where the plan allows that many."""
    compute: ComputeInput | None = None
    """Each member's CPU and memory."""
    storage: StorageInput | None = None
    """Each member's storage."""
    parameters: Json | None = None
    """A JSON merge patch over the source's parameters and settings: null removes one."""
    deletion_policy: DeletionPolicyInput | None = None
    """What deleting it does. Default: `SnapshotAndDelete`, or without backups `Retain`."""
    reason: NoteText = ""
    """The reason for the request. Required if a provider must approve it."""

    def spec_patch(self) -> Json:
        inherited = ("topology", "compute", "storage", "parameters", "deletionPolicy")
        fields = self.provided_fields()
        return {key: fields[key] for key in inherited if fields.get(key) is not None}


@router.get(_LIST_PATH, response=Page[Backup])
def list_backups(request: HttpRequest, project: str, query: Query[BackupQuery]) -> Page[Backup]:
    """A project's backups, the newest first. To take one, request the operation `Backup`."""
    actor = get_actor(request)
    access_project(actor, project)
    list_rows = queries.deleted_service_backups if query.deleted else queries.project_backups
    rows = list_rows(project)
    if query.service and query.deleted:
        rows = rows.filter(service_name=query.service)
    elif query.service:
        rows &= queries.service_backups(queries.access_service(actor, project, query.service))
    return paginate(request, query, rows, lambda page: map(Backup.from_row, page))


@router.get(_DETAIL_PATH, response=Backup)
def read_backup(request: HttpRequest, project: str, backup: str) -> Backup:
    access_project(get_actor(request), project)
    return Backup.from_row(get_object_or_404(queries.project_backups(project), name=backup))


@router.post(f"{_DETAIL_PATH}/restore", response=OPERATION_RESPONSES)
def restore_backup(
    request: HttpRequest, project: str, backup: str, body: NewRestore, writing: Query[WriteParams]
) -> HttpResponse:
    """Requests a new service with the backup's data. Its source is left as it is."""
    actor = get_actor(request)
    catalog = ProjectCatalog.for_project(access_project(actor, project, Action.MANAGE))
    row = get_object_or_404(queries.project_backups(project), name=backup)
    source = require_usable_backup(row.resource, "")
    offers = get_restore_offers(catalog, source)
    offer = offers.get(body.plan or source.spec.plan_name)
    if offer is None:
        message = f"Choose a plan that can restore this backup: {', '.join(offers) or 'none can'}."
        raise refusal(Reason.PLAN_NOT_ENTITLED, message, "plan")
    target = build_restore_target(source, body.name, offer, body.spec_patch())
    restore = build_restore_request(
        source, body.target_time, target, get_request_key(request), body.reason.strip()
    )
    return accepted_response(writing, request_restore(actor, project, row.service_name, restore))
