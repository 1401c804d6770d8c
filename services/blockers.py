"""Finds what can keep an operation from starting: change freezes and running operations."""

from collections.abc import Iterable
from functools import cached_property

from django.db.models import QuerySet
from django.utils import timezone

from chandlery.contract.kinds import ChangeFreeze, ManagedService, ServiceOperation
from chandlery.contract.kinds.change_freeze import ChangeFreezePeriod
from chandlery.contract.kinds.common import OperationType, Risk
from chandlery.contract.kinds.operation import OperationPhase
from chandlery.contract.rules import freezes, queue
from chandlery.core.accounts.models import Project
from chandlery.core.mirror.models import FreezeRecord, Operation


def current_freezes() -> QuerySet[FreezeRecord]:
    """Returns every organization's freezes that have not ended, soonest first."""
    return FreezeRecord.objects.filter(ends_at__gt=timezone.now()).order_by("starts_at", "name")


def project_freezes(namespace: str) -> list[ChangeFreezePeriod]:
    """Returns the freezes that cover a project, which are all that its members may see."""
    return OperationBlockers([(namespace, "")]).project_freezes(namespace)


class OperationBlockers:
    """Lazily loads the freezes and running operations of several services at once."""

    def __init__(self, services: Iterable[tuple[str, str]]) -> None:
        """Takes each service as its namespace and UID."""
        self._services = set(services)

    def project_freezes(self, namespace: str) -> list[ChangeFreezePeriod]:
        if not self._freezes:
            return []
        return freezes.freezes_for_organization(
            self._freezes, self._organizations.get(namespace), timezone.now()
        )

    def blocking_freezes(
        self, type_: OperationType, risk: Risk | None, service: ManagedService
    ) -> list[ChangeFreezePeriod]:
        disruptive = freezes.is_disruptive(type_, risk, service)
        return self.project_freezes(service.namespace) if disruptive else []

    def blocking_operation(
        self, type_: OperationType, service: ManagedService
    ) -> ServiceOperation | None:
        others = [
            row.resource
            for row in self._running_operations
            if (row.namespace, row.service_uid) == (service.namespace, service.uid)
        ]
        return queue.blocking_operation(type_, service, others)

    @cached_property
    def _freezes(self) -> list[ChangeFreeze]:
        return [row.resource for row in current_freezes()]

    @cached_property
    def _organizations(self) -> dict[str, str]:
        projects = Project.objects.filter(namespace__in={name for name, _ in self._services})
        return dict(projects.values_list("namespace", "organization__slug"))

    @cached_property
    def _running_operations(self) -> list[Operation]:
        uids = {uid for _, uid in self._services}
        return list(Operation.objects.filter(service_uid__in=uids, phase=OperationPhase.RUNNING))
