from datetime import datetime
from enum import StrEnum
from typing import Annotated

from pydantic import Field

from chandlery.contract.kinds.common import (
    KIND_PARAMETER,
    DeletionPolicy,
    OperationType,
    Risk,
    operation_key,
)
from chandlery.contract.kinds.service_spec import (
    Compute,
    Connectivity,
    Placement,
    Storage,
    Topology,
)
from chandlery.contract.meta import (
    IMMUTABLE,
    FreeForm,
    Model,
    NameRef,
    PrinterColumn,
    Resource,
    build_api_type,
)
from chandlery.contract.names import Annotation, Label, digest

# Between them, these say when a provider lets an operation run.
SCHEDULE_ANNOTATIONS = (
    Annotation.APPROVED,
    Annotation.WINDOW,
    Annotation.APPROVED_WINDOW,
    Annotation.DECIDED_AGAIN,
    Annotation.RUN_AT,
)


class OperationPhase(StrEnum):
    PENDING = "Pending"
    PREFLIGHT = "Preflight"
    AWAITING_APPROVAL = "AwaitingApproval"
    ACCEPTED = "Accepted"
    RUNNING = "Running"
    SUCCEEDED = "Succeeded"
    FAILED = "Failed"
    REJECTED = "Rejected"
    CANCELLED = "Cancelled"


FINAL_PHASES = frozenset(
    {
        OperationPhase.SUCCEEDED,
        OperationPhase.FAILED,
        OperationPhase.REJECTED,
        OperationPhase.CANCELLED,
    }
)


class Decision(StrEnum):
    APPROVED = "approved"
    REJECTED = "rejected"


class ExecutionWindow(StrEnum):
    IMMEDIATE = "Immediate"
    NEXT_PLAN_WINDOW = "NextPlanWindow"


class Execution(Model):
    window: ExecutionWindow = ExecutionWindow.IMMEDIATE
    """`NextPlanWindow` waits for the service's maintenance window."""


class BackupRef(Model):
    name: str = Field(min_length=1, max_length=253)
    """The ServiceBackup."""
    uid: str = Field(min_length=1, max_length=64)
    """Its UID."""


class RestoreTarget(Model):
    name: str | None = Field(None, max_length=253)
    """The new service's name."""
    plan_ref: NameRef | None = None
    """Its plan, which governs this operation."""
    engine_version: str | None = Field(None, max_length=32)
    """A full release, of the backup's major version."""
    placement: Placement | None = None
    """As in a ManagedService. Nothing is inherited from the source."""
    connectivity: Connectivity | None = None
    """As in a ManagedService."""
    topology: Topology | None = None
    """As in a ManagedService."""
    compute: Compute | None = None
    """As in a ManagedService."""
    storage: Storage | None = None
    """As in a ManagedService."""
    parameters: FreeForm = {}
    """As in a ManagedService. The database and its owner take the names given here."""
    deletion_policy: DeletionPolicy | None = None
    """As in a ManagedService. Default: `Retain` if the plan allows it, else `Delete`."""


class Restore(Model):
    backup_ref: BackupRef | None = None
    """The backup to restore."""
    target_time: str | None = Field(None, max_length=40)
    """A moment in its recovery window, in whole seconds (RFC 3339). Absent: the backup's end."""
    target: RestoreTarget | None = None
    """The service to create."""


class OperationSpec(Model):
    service_ref: NameRef
    """The ManagedService to act on."""
    service_uid: str = Field(min_length=1, max_length=64)
    """Its UID, so that a new service of the same name is never touched by mistake."""
    type: OperationType
    """What to do."""
    idempotency_key: str = Field(min_length=1, max_length=128)
    """A second operation with this key is rejected, unless the first failed or was rejected."""
    parameters: FreeForm = {}
    """The type's arguments, such as `instances` for `Scale`."""
    restore: Restore | None = None
    """For `RestoreToNew` only, where the service named above is the source and may be gone."""
    execution: Execution = Field(default_factory=Execution)
    """When to run."""

    @property
    def key(self) -> str:
        """Finds it in a blueprint."""
        return operation_key(self.type, self.parameters.get(KIND_PARAMETER))


class Checkpoint(Model):
    name: str
    """The step, as blueprints name it."""
    at: datetime
    """When it began."""


class ApprovalLapse(Model):
    count: int
    """How often the operation has gone back to the providers."""
    schedule: str = ""
    """A digest of the annotations that no longer hold. Empty once a provider has changed them."""


class OperationStatus(Model):
    phase: OperationPhase | None = None
    """Where the operation stands."""
    phase_since: datetime | None = None
    """When it entered this phase."""
    reason: str = ""
    """A stable code for programs."""
    message: str = ""
    """The same in words."""
    risk: Risk | None = None
    """From the family's blueprint: `Medium` may drop connections, `High` may lose data."""
    window_opens_at: datetime | None = None
    """The maintenance window that it waits for. An approval holds for this one only."""
    lapse: ApprovalLapse | None = None
    """Present once the time that a provider approved has been moved or missed."""
    accepted_at: datetime | None = None
    """When it passed the queue's checks."""
    started_at: datetime | None = None
    """When it began to run."""
    deadline: datetime | None = None
    """When it fails if it is still running."""
    completed_at: datetime | None = None
    """When it reached a final phase."""
    checkpoints: list[Checkpoint] = []
    """The steps that it has begun."""
    result: dict[str, str] = {}
    """What it produced, such as `backupName`. Never a secret."""


class ServiceOperation(Resource):
    """One request to act on a service. Where the plan says so, it waits for a provider."""

    API = build_api_type("ServiceOperation", "serviceoperations")
    COLUMNS = (
        PrinterColumn("Service", ".spec.serviceRef.name"),
        PrinterColumn("Type", ".spec.type"),
        PrinterColumn("Phase", ".status.phase"),
        PrinterColumn("Reason", ".status.reason"),
        PrinterColumn("Risk", ".status.risk", wide=True),
        PrinterColumn("Message", ".status.message", wide=True),
    )

    spec: Annotated[OperationSpec, IMMUTABLE]
    """The request. It never changes, so what a provider approves is what runs."""
    status: OperationStatus = Field(default_factory=OperationStatus)
    """Written by the controller."""

    @property
    def finished(self) -> bool:
        return self.status.phase in FINAL_PHASES

    @property
    def created_by_controller(self) -> bool:
        return Label.MANAGED_BY in self.metadata.labels

    @property
    def created_for_edit(self) -> bool:
        """Whether the controller made it for an edit of the service's spec, not for a policy."""
        return self.created_by_controller and Label.POLICY_UID not in self.metadata.labels

    @property
    def started(self) -> bool:
        return self.status.started_at is not None

    @property
    def cancel_requested(self) -> bool:
        return self.annotation(Annotation.CANCEL) == "true"

    @property
    def withdrawn(self) -> bool:
        """A cancellation that came too late counts for nothing."""
        late = self.started or self.status.phase is OperationPhase.REJECTED
        return self.cancel_requested and not late

    @property
    def decision(self) -> Decision | None:
        if self.annotation(Annotation.REJECTED) == "true":
            return Decision.REJECTED
        approved = self.annotation(Annotation.APPROVED) == "true" and not self.approval_lapsed
        return Decision.APPROVED if approved else None

    @property
    def schedule_digest(self) -> str:
        return digest("/".join(map(self.annotation, SCHEDULE_ANNOTATIONS)), 16)

    @property
    def approval_lapsed(self) -> bool:
        """Whether its approved time no longer holds, and no provider has set another."""
        return self.status.lapse is not None and self.status.lapse.schedule == self.schedule_digest

    @property
    def awaits_decision(self) -> bool:
        waiting = self.status.phase is OperationPhase.AWAITING_APPROVAL
        return waiting and self.decision is None and not self.cancel_requested

    @property
    def waiting(self) -> bool:
        """Whether it has yet to start, and still may."""
        over = self.started or self.finished or self.cancel_requested
        return not over and self.decision is not Decision.REJECTED

    @property
    def requests_window(self) -> bool:
        return self.spec.execution.window is ExecutionWindow.NEXT_PLAN_WINDOW

    @property
    def deferred_to_window(self) -> bool:
        """Whether the provider who approved it chose the window."""
        return bool(self.annotation(Annotation.WINDOW)) and not self.approval_lapsed

    @property
    def waits_for_window(self) -> bool:
        """The tenant may ask for the window, and so may the provider who approves."""
        return self.requests_window or self.deferred_to_window

    @property
    def run_at(self) -> datetime | None:
        """The time that a provider set with Run now or Reschedule."""
        return None if self.approval_lapsed else self.annotation_time(Annotation.RUN_AT)

    @property
    def consented(self) -> bool:
        """Whether the project has agreed to that very time."""
        return self.run_at is not None and self.run_at == self.annotation_time(Annotation.CONSENT)

    def annotation_time(self, key: Annotation) -> datetime | None:
        """Reads an annotation that admission has checked to be a time."""
        return datetime.fromisoformat(value) if (value := self.annotation(key)) else None
