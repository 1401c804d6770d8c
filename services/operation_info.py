"""Presents an operation for pages and REST, the same way to tenants and providers."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from django.utils import timezone

from catalog.queries import load_blueprints
from chandlery.contract.kinds import ManagedService, ServiceDataPlane, ServiceOperation
from chandlery.contract.kinds.blueprint import OperationBlueprint
from chandlery.contract.kinds.operation import Decision, OperationPhase
from chandlery.contract.names import Annotation
from chandlery.contract.rules import operations, queue
from chandlery.contract.rules.preview import build_preview
from chandlery.contract.rules.timing import OperationTiming, is_bound_to_window, next_window
from chandlery.core.accounts.models import User
from chandlery.core.accounts.queries import users_by_subject
from chandlery.core.audit.queries import (
    CANCEL_ACTION,
    CONSENT_ACTION,
    CREATE_ACTION,
    DECIDE_ACTION,
    RESCHEDULE_ACTION,
    kubectl_authors,
)
from chandlery.core.mirror.models import Operation, Service
from chandlery.core.ui.live import row_versions
from services.blockers import OperationBlockers
from services.models import Comment
from services.previews import OperationPreview, get_preview_backups, preview_restore_to_new
from services.queries import planes_by_name

_AUDIT_ACTION_BY_ANNOTATION = {
    Annotation.REQUESTED_BY: CREATE_ACTION,
    Annotation.DECIDED_BY: DECIDE_ACTION,
    Annotation.CANCELLED_BY: CANCEL_ACTION,
    Annotation.SCHEDULED_BY: RESCHEDULE_ACTION,
    Annotation.CONSENTED_BY: CONSENT_ACTION,
}


@dataclass(frozen=True)
class ProgressStep:
    label: str
    state: str
    """`done`, `current`, `todo` or `stopped`."""


@dataclass(frozen=True)
class OperationInfo:
    row: Operation
    service_row: Service | None
    operation_blueprint: OperationBlueprint | None
    users_by_subject: Mapping[str, User]
    kubectl_authors: Mapping[tuple[str, str], str]
    planes: Mapping[str, ServiceDataPlane]
    blockers: OperationBlockers

    @property
    def operation(self) -> ServiceOperation:
        return self.row.resource

    @property
    def service(self) -> ManagedService | None:
        return self.service_row.resource if self.service_row else None

    @cached_property
    def preview(self) -> OperationPreview | None:
        operation, service = self.operation, self.service
        if operation.spec.restore and not operation.finished:
            restore = preview_restore_to_new(operation.namespace, operation.spec, in_window=True)
            return replace(restore, operation=operation) if restore else None
        # What a request that never ran would have changed is no longer known.
        never_ran = operation.finished and not operation.started
        if never_ran or not (service and self.operation_blueprint):
            return None
        effects = build_preview(
            self.operation_blueprint,
            operation.spec.parameters,
            service,
            timezone.now(),
            in_window=True,  # `OperationPreview.timing` decides whether it waits for it.
            result=operation.status.result,
            backups=get_preview_backups(self.operation_blueprint, service),
        )
        if effects is None:
            return None
        return OperationPreview(
            effects, self.operation_blueprint, service, self.planes, self.blockers, operation
        )

    @cached_property
    def comments(self) -> list[Comment]:
        return list(Comment.objects.filter(operation_uid=self.row.uid).select_related("author"))

    @property
    def render_state(self) -> object:
        """A value that changes whenever the operation's page would."""
        rows = filter(None, (self.row, self.service_row))
        reserved = [plane.status.booked_bytes for plane in self.planes.values()]
        return row_versions(rows), len(self.comments), self.kubectl_authors, reserved

    @property
    def next_window(self) -> datetime | None:
        """The window that a provider can defer it to, which is never one that is open now."""
        return self._window_after(timezone.now())

    @property
    def following_window(self) -> datetime | None:
        """The first window after the time that it waits for."""
        return self._window_after(max(filter(None, (self.timing.starts, timezone.now()))))

    @property
    def bound_to_window(self) -> bool:
        return is_bound_to_window(self.operation, self.service)

    @property
    def timing(self) -> OperationTiming:
        return self.preview.timing if self.operation.waiting and self.preview else OperationTiming()

    @property
    def window_to_approve(self) -> datetime | None:
        """The window that a provider is shown, and that their approval would hold for."""
        return self.timing.window_opens or self.next_window

    @property
    def queued_behind(self) -> str:
        """The title of the running operation that it must wait for, if there is one."""
        operation, service = self.operation, self.service
        running = service and self.blockers.blocking_operation(operation.spec.type, service)
        return operations.operation_title(running.spec) if running and operation.waiting else ""

    @property
    def schedulable(self) -> bool:
        """Whether it is approved and waits, so that a provider can change its time."""
        operation = self.operation
        approved = operation.decision or operation.status.phase is OperationPhase.PENDING
        return operation.waiting and bool(approved)

    @property
    def requester_subject(self) -> str:
        return self.operation.annotation(Annotation.REQUESTED_BY)

    @property
    def title(self) -> str:
        return operations.operation_title(self.operation.spec)

    @property
    def requester(self) -> str:
        if self.operation.created_by_controller:
            for_edit = self.operation.created_for_edit
            return "An edit of the service" if for_edit else "A rotation policy"
        return self._display_name(Annotation.REQUESTED_BY) or "A project member (with kubectl)"

    @property
    def requester_email(self) -> str:
        person = self.users_by_subject.get(self._subject(Annotation.REQUESTED_BY))
        return person.email if person and person.name else ""

    @property
    def decider(self) -> str:
        return self._display_name(Annotation.DECIDED_BY) or "A provider (with kubectl)"

    @property
    def canceller(self) -> str:
        unnamed = "A provider" if self.cancel_note else "A project member"
        return self._display_name(Annotation.CANCELLED_BY) or f"{unnamed} (with kubectl)"

    @property
    def cancel_note(self) -> str:
        """The note of a provider's cancellation. A withdrawal has none."""
        return self.operation.annotation(Annotation.CANCEL_NOTE)

    @property
    def scheduler(self) -> str:
        return self._display_name(Annotation.SCHEDULED_BY) or "A provider (with kubectl)"

    @property
    def schedule_note(self) -> str:
        return self.operation.annotation(Annotation.SCHEDULE_NOTE)

    @property
    def consenter(self) -> str:
        return self._display_name(Annotation.CONSENTED_BY) or "A project member (with kubectl)"

    @property
    def reason(self) -> str:
        return self.operation.annotation(Annotation.REASON)

    @property
    def decision_note(self) -> str:
        return self.operation.annotation(Annotation.DECISION_NOTE)

    @property
    def expires_at(self) -> datetime | None:
        pins = self.service.status.pins if self.service else None
        # A restore expires by its target's plan, which only the controller evaluates.
        applies = pins and not self.operation.spec.restore
        return queue.approval_expires_at(self.operation, pins.plan) if pins and applies else None

    @property
    def stopped(self) -> bool:
        operation = self.operation
        return operation.finished and operation.status.phase is not OperationPhase.SUCCEEDED

    @property
    def busy(self) -> bool:
        """Whether it is in progress, rather than waiting for a person or a window."""
        operation = self.operation
        waiting = operation.awaits_decision or operation.status.phase is OperationPhase.PENDING
        return not (operation.finished or waiting)

    @property
    def steps(self) -> list[ProgressStep]:
        operation, pins = self.operation, self.service.status.pins if self.service else None
        approval = (
            operation.decision
            or operation.awaits_decision
            or (pins and operations.needs_approval(operation.spec.type, pins.plan))
        )
        succeeded = operation.status.phase is OperationPhase.SUCCEEDED
        work = (self.operation_blueprint.steps if self.operation_blueprint else None) or ["Running"]
        begun = [
            work.index(point.name) for point in operation.status.checkpoints if point.name in work
        ]
        approved = operation.decision is Decision.APPROVED
        reached = [
            ("Requested", True),
            *([("Approval", approved)] if approval else []),
            *((label, succeeded or i < max(begun, default=0)) for i, label in enumerate(work)),
            ("Done", succeeded),
        ]
        pending = next((i for i, (_, done) in enumerate(reached) if not done), None)
        queued = not operation.started and (approved or not approval)
        first = "stopped" if operation.finished else "todo" if queued else "current"
        return [
            ProgressStep(label, "done" if done else first if i == pending else "todo")
            for i, (label, done) in enumerate(reached)
        ]

    def _window_after(self, time: datetime) -> datetime | None:
        preview = self.preview
        if preview is None or preview.effects.window is None:
            return None
        return next_window(preview.effects.window, preview.freezes, time).starts

    def _subject(self, annotation: Annotation) -> str:
        key = self.row.uid, _AUDIT_ACTION_BY_ANNOTATION[annotation]
        return self.operation.annotation(annotation) or self.kubectl_authors.get(key, "")

    def _display_name(self, annotation: Annotation) -> str:
        subject = self._subject(annotation)
        return str(self.users_by_subject.get(subject) or subject)


def describe_operations(rows: Iterable[Operation]) -> list[OperationInfo]:
    rows, blueprints, planes = list(rows), load_blueprints(), planes_by_name()
    services = {
        (service.namespace, service.name, service.uid): service
        for service in Service.objects.filter(uid__in={row.service_uid for row in rows})
    }
    authors = kubectl_authors(row.uid for row in rows)
    subjects = (row.resource.annotation(key) for row in rows for key in _AUDIT_ACTION_BY_ANNOTATION)
    users = users_by_subject([*subjects, *authors.values()])
    blockers = OperationBlockers((row.namespace, row.service_uid) for row in rows)

    def describe(row: Operation) -> OperationInfo:
        service = services.get((row.namespace, row.service_name, row.service_uid))
        blueprint = blueprints.get(service.class_name) if service else None
        definition = blueprint.operation(row.resource.spec.key) if blueprint else None
        return OperationInfo(row, service, definition, users, authors, planes, blockers)

    return [describe(row) for row in rows]
