"""The REST response schemas for operations and their previews."""

from collections.abc import Iterable
from datetime import datetime

from django.utils.http import quote_etag

from catalog.api import Money
from chandlery.contract.kinds.blueprint import Impact
from chandlery.contract.kinds.common import OperationType, Risk
from chandlery.contract.kinds.operation import Decision, ExecutionWindow, OperationPhase, Restore
from chandlery.contract.meta import Json
from chandlery.contract.names import digest
from chandlery.contract.rules.approval_checks import Verdict
from chandlery.core.mirror import models
from chandlery.core.rest.etags import VersionedOutput
from chandlery.core.rest.schemas import OutputSchema
from chandlery.core.ui.badges import badge_for
from services.operation_info import OperationInfo, describe_operations
from services.previews import OperationPreview


class Change(OutputSchema):
    label: str
    """What changes."""
    before: str
    """Its value now, in words."""
    after: str
    """Its value afterwards."""


class Check(OutputSchema):
    label: str
    """What was looked at."""
    verdict: Verdict
    """The check's result. No result blocks the operation."""
    words: str
    """What was found."""
    at: datetime | None
    """A time that completes the text in `words`."""


class Preview(OutputSchema):
    impact: Impact
    """What to expect."""
    changes: list[Change]
    """Before and after."""
    checks: list[Check]
    """What to look at before deciding."""
    warnings: list[str]
    """The organization's budgets that it would exceed."""
    cost_before: Money | None
    """The monthly cost now, if the plan has prices."""
    cost_after: Money | None
    """The monthly cost afterwards."""
    needs_approval: bool
    """Whether it waits for a provider."""
    window_opens: datetime | None
    """When the window opens, if it waits for one. In the past while that window is open."""
    starts_at: datetime | None
    """The earliest start that a window, a provider or a change freeze allows. Null: at once."""
    starts_by: datetime | None
    """When that window closes, or a provider's time no longer holds."""
    proposed_start: datetime | None
    """A time outside the window that a provider asks the project to agree to."""

    @classmethod
    def from_preview(cls, preview: OperationPreview) -> "Preview":
        effects, timing = preview.effects, preview.timing
        return cls(
            impact=effects.impact,
            changes=[Change.model_validate(change) for change in effects.changes],
            checks=[Check.model_validate(check) for check in preview.checks],
            warnings=preview.budget_warnings,
            cost_before=Money.from_money(effects.cost_before),
            cost_after=Money.from_money(effects.cost_after),
            needs_approval=effects.needs_approval,
            window_opens=timing.starts if timing.in_window else None,
            starts_at=preview.frozen_until or timing.starts,
            starts_by=timing.ends,
            proposed_start=timing.proposed,
        )


class Step(OutputSchema):
    label: str
    """The step."""
    state: str
    """`done`, `current`, `todo` or `stopped`."""


class Operation(VersionedOutput):
    name: str
    """As `{operation}` in paths."""
    project: str
    """The project that has it."""
    uid: str
    """Tells it from another of the same name."""
    service: str
    """The service that it acts on."""
    service_uid: str
    """That service's UID."""
    type: OperationType
    """What it does."""
    title: str
    """The type, in words."""
    parameters: Json
    """Its arguments."""
    restore: Restore | None
    """For a `RestoreToNew`, the backup and the new service."""
    window: ExecutionWindow
    """When it runs, as the tenant asked or the provider decided."""
    phase: OperationPhase | None
    """Its phase. Null until the controller has seen it."""
    state: str
    """The phase as the console labels it."""
    reason: str
    """Why, as a stable code."""
    message: str
    """Why, in words."""
    final: bool
    """Whether it is over: `Succeeded`, `Failed`, `Rejected` or `Cancelled`."""
    busy: bool
    """Whether it is in progress, rather than waiting for a person or a window."""
    awaits_decision: bool
    """Whether it is in the providers' queue."""
    steps: list[Step]
    """Its progress."""
    risk: Risk | None
    """`Medium` may drop connections, `High` may lose data."""
    result: dict[str, str]
    """What it produced, such as `backupName`."""
    requested_by: str
    """Who asked."""
    request_reason: str
    """Why they asked."""
    decision: Decision | None
    """What a provider decided."""
    decided_by: str | None
    """The provider who decided."""
    decision_note: str
    """Their note to the tenant."""
    run_at: datetime | None
    """The time that a provider set with Run now or Reschedule."""
    scheduled_by: str | None
    """The provider who set that time."""
    schedule_note: str
    """Their note to the tenant."""
    consented_by: str | None
    """Who agreed to that time for the project."""
    cancel_note: str
    """Why a provider cancelled it."""
    created_at: datetime
    """When it was requested."""
    expires_at: datetime | None
    """When it is rejected, if it still awaits a decision."""
    started_at: datetime | None
    """When it began to run."""
    completed_at: datetime | None
    """When it ended."""


class OperationDetail(Operation):
    preview: Preview | None
    """What the operation changes. Null if that is no longer known."""
    window_to_approve: datetime | None
    """While it awaits a decision, the window that an approval for the window would hold for."""


def operation_version(row: models.Operation) -> str:
    operation = row.resource
    time = f"/{operation.run_at}/{operation.consented}" if operation.run_at else ""
    return digest(f"{row.uid}/{row.decision}/{operation.cancel_requested}{time}", 16)


def serialize_operations(rows: Iterable[models.Operation]) -> list[Operation]:
    return [_serialize_operation(info) for info in describe_operations(rows)]


def serialize_operation_row(row: models.Operation) -> OperationDetail:
    [info] = describe_operations([row])
    return serialize_operation_detail(info)


def serialize_operation_detail(info: OperationInfo) -> OperationDetail:
    preview = Preview.from_preview(info.preview) if info.preview else None
    window = info.window_to_approve if info.operation.awaits_decision else None
    return OperationDetail(
        **dict(_serialize_operation(info)), preview=preview, window_to_approve=window
    )


def _serialize_operation(info: OperationInfo) -> Operation:
    row, operation, status = info.row, info.operation, info.operation.status
    in_window = operation.waits_for_window
    return Operation(
        etag=quote_etag(operation_version(row)),
        name=row.name,
        project=row.namespace,
        uid=row.uid,
        service=row.service_name,
        service_uid=row.service_uid,
        type=operation.spec.type,
        title=info.title,
        parameters=operation.spec.parameters,
        restore=operation.spec.restore,
        window=ExecutionWindow.NEXT_PLAN_WINDOW if in_window else ExecutionWindow.IMMEDIATE,
        phase=status.phase,
        state=badge_for(operation).label,
        reason=status.reason,
        message=status.message,
        final=operation.finished,
        busy=info.busy,
        awaits_decision=operation.awaits_decision,
        steps=[Step.model_validate(step) for step in info.steps],
        risk=status.risk,
        result=status.result,
        requested_by=info.requester,
        request_reason=info.reason,
        decision=operation.decision,
        decided_by=info.decider if operation.decision else None,
        decision_note=info.decision_note,
        run_at=operation.run_at,
        scheduled_by=info.scheduler if operation.run_at else None,
        schedule_note=info.schedule_note if operation.run_at else "",
        consented_by=info.consenter if operation.consented else None,
        cancel_note=info.cancel_note if operation.withdrawn else "",
        created_at=row.created_at,
        expires_at=info.expires_at if operation.awaits_decision else None,
        started_at=status.started_at,
        completed_at=status.completed_at,
    )
