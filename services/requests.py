"""An operation as people read it: the same account for the tenant and for the provider."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime

from accounts.models import User
from accounts.queries import people_named
from catalog.queries import blueprints
from contract.kinds import ManagedService, ServiceOperation
from contract.kinds.blueprint import OperationBlueprint
from contract.kinds.operation import Decision, OperationPhase
from contract.names import Annotation
from contract.rules import operations, queue
from contract.rules.differences import Change
from mirror.models import Operation, Service


@dataclass(frozen=True)
class Step:
    label: str
    state: str
    """`done`, `current`, `todo` or `stopped`."""


@dataclass(frozen=True)
class Request:
    row: Operation
    service_row: Service | None
    offered: OperationBlueprint | None
    people: Mapping[str, User]

    @property
    def operation(self) -> ServiceOperation:
        return self.row.resource

    @property
    def service(self) -> ManagedService | None:
        return self.service_row.resource if self.service_row else None

    @property
    def changes(self) -> list[Change]:
        current = self.service.status.effective_configuration if self.service else None
        # What a request that never ran would have changed is no longer known.
        if current is None or (self.operation.final and not self.operation.started):
            return []
        return operations.changes(self.operation.spec, current, self.operation.status.result)

    @property
    def title(self) -> str:
        return operations.headline(self.operation.spec)

    @property
    def requester(self) -> str:
        return self._person(Annotation.REQUESTED_BY) or "A project member (with kubectl)"

    @property
    def requester_email(self) -> str:
        person = self.people.get(self.operation.annotation(Annotation.REQUESTED_BY))
        return person.email if person and person.name else ""

    @property
    def decider(self) -> str:
        return self._person(Annotation.DECIDED_BY) or "A provider (with kubectl)"

    @property
    def reason(self) -> str:
        return self.operation.annotation(Annotation.REASON)

    @property
    def note(self) -> str:
        return self.operation.annotation(Annotation.DECISION_NOTE)

    @property
    def expires_at(self) -> datetime | None:
        pins = self.service.status.pins if self.service else None
        return queue.approval_expires_at(self.operation, pins.plan) if pins else None

    @property
    def stopped(self) -> bool:
        return self.operation.final and self.operation.status.phase is not OperationPhase.SUCCEEDED

    @property
    def busy(self) -> bool:
        """Whether it is moving by itself, rather than waiting for a person or a window."""
        parked = (
            self.operation.awaits_decision or self.operation.status.phase is OperationPhase.PENDING
        )
        return not (self.operation.final or parked)

    @property
    def steps(self) -> list[Step]:
        operation, pins = self.operation, self.service.status.pins if self.service else None
        approval = operation.decision or (
            pins and operations.needs_approval(operation.spec.type, pins.plan)
        )
        succeeded = operation.status.phase is OperationPhase.SUCCEEDED
        reached = {
            "Requested": True,
            **({"Approval": operation.decision is Decision.APPROVED} if approval else {}),
            "Running": succeeded,
            "Done": succeeded,
        }
        pending = [label for label, done in reached.items() if not done]
        first = "stopped" if operation.final else "current"
        return [
            Step(label, "done" if done else first if label == pending[0] else "todo")
            for label, done in reached.items()
        ]

    def _person(self, annotation: Annotation) -> str:
        subject = self.operation.annotation(annotation)
        return str(self.people.get(subject) or subject)


def read_requests(rows: Iterable[Operation]) -> list[Request]:
    rows, known = list(rows), blueprints()
    services = {
        (each.namespace, each.name, each.uid): each
        for each in Service.objects.filter(uid__in={row.service_uid for row in rows})
    }
    keys = (Annotation.REQUESTED_BY, Annotation.DECIDED_BY)
    people = people_named(row.resource.annotation(key) for row in rows for key in keys)

    def read(row: Operation) -> Request:
        service = services.get((row.namespace, row.service_name, row.service_uid))
        blueprint = known.get(service.class_name) if service else None
        return Request(
            row, service, blueprint.operation(row.resource.spec.type) if blueprint else None, people
        )

    return [read(row) for row in rows]
