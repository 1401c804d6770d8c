"""The ServiceOperation kind: one request to act on a service."""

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

# Together, these annotations say when a provider lets an operation run.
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
    """`Immediate` runs the operation as soon as possible. `NextPlanWindow` waits for the service's
    maintenance window."""


class BackupRef(Model):
    name: str = Field(min_length=1, max_length=253)
    """The ServiceBackup's name."""
    uid: str = Field(min_length=1, max_length=64)
    """The ServiceBackup's UID."""


class RestoreTarget(Model):
    name: str | None = Field(None, max_length=253)
    """The new service's name."""
    plan_ref: NameRef | None = None
    """The new service's plan. This plan, not the source's, governs the restore."""
    engine_version: str | None = Field(None, max_length=32)
    """The new service's full release, such as `17.10`. It must be of the backup's major version."""
    placement: Placement | None = None
    """Where the new service runs, as in a ManagedService. Nothing is inherited from the source."""
    connectivity: Connectivity | None = None
    """How the new service is reached, as in a ManagedService."""
    topology: Topology | None = None
    """The new service's members or shards. Default: the plan's."""
    compute: Compute | None = None
    """The new service's CPU and memory per member. Default: the plan's."""
    storage: Storage | None = None
    """The new service's storage per member. Default: the plan's."""
    parameters: FreeForm = {}
    """The new service's parameters. The restored database and its owner take the names given here.
    """
    deletion_policy: DeletionPolicy | None = None
    """The new service's deletion policy. Default: `Retain` if the plan allows it, else `Delete`."""


class Restore(Model):
    backup_ref: BackupRef | None = None
    """The backup to restore."""
    target_time: str | None = Field(None, max_length=40)
    """The time to recover to, within the backup's recovery window, in whole seconds (RFC 3339).
    Default: the end of the backup."""
    target: RestoreTarget | None = None
    """The service to create."""


class OperationSpec(Model):
    service_ref: NameRef
    """The ManagedService to act on."""
    service_uid: str = Field(min_length=1, max_length=64)
    """The service's UID, so that a new service of the same name is never changed by mistake."""
    type: OperationType
    """The type of operation. The service's plan must allow it."""
    idempotency_key: str = Field(min_length=1, max_length=128)
    """A key that prevents duplicates. A second operation on the service with the same key is
    rejected, unless the first failed or was rejected."""
    parameters: FreeForm = {}
    """The arguments for this type of operation, such as `instances` for `Scale`."""
    restore: Restore | None = None
    """The backup and the new service, for `RestoreToNew` only. `serviceRef` then names the source,
    which may have been deleted."""
    execution: Execution = Field(default_factory=Execution)
    """When to run the operation."""

    @property
    def key(self) -> str:
        """The key of this operation in a blueprint."""
        return operation_key(self.type, self.parameters.get(KIND_PARAMETER))


class Checkpoint(Model):
    name: str
    """The step's name, as listed in the family's blueprint."""
    at: datetime
    """When the step started."""


class ApprovalLapse(Model):
    count: int
    """How many times the operation has been returned to the providers for a new decision."""
    schedule: str = ""
    """A digest of the scheduling annotations that have lapsed. Empty once a provider has changed
    them."""


class OperationStatus(Model):
    phase: OperationPhase | None = None
    """The operation's phase. `Succeeded`, `Failed`, `Rejected` and `Cancelled` are final."""
    phase_since: datetime | None = None
    """When the operation entered its current phase."""
    reason: str = ""
    """A machine-readable code for why the operation is in its current phase."""
    message: str = ""
    """A human-readable explanation of the operation's current phase."""
    risk: Risk | None = None
    """The risk level, from the family's blueprint: `Medium` may drop connections, `High` may lose
    data."""
    window_opens_at: datetime | None = None
    """The start of the maintenance window that the operation waits for. An approval is valid for
    that window only."""
    lapse: ApprovalLapse | None = None
    """Present once the time that a provider approved has been moved or missed."""
    accepted_at: datetime | None = None
    """When the operation passed all checks and was accepted to run."""
    started_at: datetime | None = None
    """When the operation started running."""
    deadline: datetime | None = None
    """The time at which the operation fails if it is still running."""
    completed_at: datetime | None = None
    """When the operation reached a final phase."""
    checkpoints: list[Checkpoint] = []
    """The steps that the operation has started."""
    result: dict[str, str] = {}
    """The operation's outputs, such as `backupName`. They never include a secret."""


class ServiceOperation(Resource):
    """A request to act on a service. The plan decides whether a provider must approve it."""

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
    """The operation's progress and result, written by the controller."""

    @property
    def finished(self) -> bool:
        return self.status.phase in FINAL_PHASES

    @property
    def created_by_controller(self) -> bool:
        return Label.MANAGED_BY in self.metadata.labels

    @property
    def created_for_edit(self) -> bool:
        """Whether the controller created it for an edit of the service's spec, not for a policy."""
        return self.created_by_controller and Label.POLICY_UID not in self.metadata.labels

    @property
    def started(self) -> bool:
        return self.status.started_at is not None

    @property
    def cancel_requested(self) -> bool:
        return self.annotation(Annotation.CANCEL) == "true"

    @property
    def withdrawn(self) -> bool:
        """Whether it was cancelled in time, before it started or was rejected."""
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
        """Whether the tenant or the approving provider chose the maintenance window."""
        return self.requests_window or self.deferred_to_window

    @property
    def run_at(self) -> datetime | None:
        """The time that a provider set with Run now or Reschedule."""
        return None if self.approval_lapsed else self.annotation_time(Annotation.RUN_AT)

    @property
    def consented(self) -> bool:
        """Whether the project has agreed to the exact time that a provider set."""
        return self.run_at is not None and self.run_at == self.annotation_time(Annotation.CONSENT)

    def annotation_time(self, key: Annotation) -> datetime | None:
        """Reads an annotation that admission has checked to be a time."""
        return datetime.fromisoformat(value) if (value := self.annotation(key)) else None
