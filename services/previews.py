"""Builds an operation's preview, which the tenant reads to request and the provider to decide."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.utils import timezone

from catalog.limits import budget_warnings, has_budget
from catalog.queries import load_catalog
from chandlery.contract.errors import RefusedError
from chandlery.contract.kinds import (
    ManagedService,
    ServiceBackup,
    ServiceDataPlane,
    ServiceOperation,
)
from chandlery.contract.kinds.blueprint import OperationBlueprint
from chandlery.contract.kinds.change_freeze import ChangeFreezePeriod
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.kinds.operation import OperationSpec
from chandlery.contract.meta import Json, Metadata
from chandlery.contract.rules.approval_checks import ApprovalCheck, Verdict, run_approval_checks
from chandlery.contract.rules.diffs import FieldChange
from chandlery.contract.rules.freezes import first_unfrozen_time, format_freeze, freeze_at
from chandlery.contract.rules.operations import operation_title
from chandlery.contract.rules.preview import OperationEffects, build_preview, build_restore_preview
from chandlery.contract.rules.restores import validate_restore_to_new
from chandlery.contract.rules.service_specs import resolve_spec, to_effective_configuration
from chandlery.contract.rules.timing import OperationTiming, compute_timing, current_window
from chandlery.core.accounts.models import Project
from chandlery.core.mirror.models import Service
from chandlery.core.ui.labels import DELETION_POLICY_LABELS
from services.blockers import OperationBlockers
from services.queries import backups_by_service_uid, filter_restorable, planes_by_name


@dataclass(frozen=True)
class OperationPreview:
    effects: OperationEffects
    operation_blueprint: OperationBlueprint
    service: ManagedService
    planes: Mapping[str, ServiceDataPlane]
    shared_blockers: OperationBlockers | None = None
    """Shared by the previews of one page, so that its queries do not grow with them."""
    operation: ServiceOperation | None = None
    """The stored operation, or None until it has been requested."""

    @property
    def creates_service(self) -> bool:
        return self.operation_blueprint.type is OperationType.RESTORE_TO_NEW

    @cached_property
    def checks(self) -> list[ApprovalCheck]:
        plane = self.planes.get(self.service.status.data_plane or "")
        checks = run_approval_checks(
            self.operation_blueprint, self.service, self.effects, plane, timezone.now()
        )
        waiting = self.operation is None or self.operation.waiting
        return [*self._delay_checks(), *checks] if waiting else checks

    @cached_property
    def blockers(self) -> OperationBlockers:
        service = self.service
        return self.shared_blockers or OperationBlockers([(service.namespace, service.uid)])

    @property
    def awaits_approval(self) -> bool:
        """Whether it has yet to get a provider's approval."""
        if self.operation is None:
            return self.effects.needs_approval
        needed = self.effects.needs_approval or self.operation.approval_lapsed
        return needed and not self.operation.decision

    @cached_property
    def freezes(self) -> list[ChangeFreezePeriod]:
        """The change freezes that would hold this operation."""
        risk = self.effects.impact.risk
        return self.blockers.blocking_freezes(self.operation_blueprint.type, risk, self.service)

    @cached_property
    def timing(self) -> OperationTiming:
        now, window = timezone.now(), self.effects.window
        if self.operation is None:
            return current_window(window, self.freezes, now) if window else OperationTiming()
        if self.creates_service:
            return compute_timing(self.operation, None, window, (), now)
        return compute_timing(self.operation, self.service, window, self.freezes, now)

    @property
    def is_due(self) -> bool:
        """Whether its window is open, or its time has come."""
        return self.timing.starts is not None and self.timing.starts <= timezone.now()

    @property
    def frozen_until(self) -> datetime | None:
        """When the change freeze ends that covers the time at which it would start."""
        free = first_unfrozen_time(self.freezes, due := self._due_at)
        return free if free > due else None

    @cached_property
    def queued_behind(self) -> ServiceOperation | None:
        """The running operation that it must wait for, unless its own time is yet to come."""
        if self.timing.starts and not self.is_due:
            return None
        return self.blockers.blocking_operation(self.operation_blueprint.type, self.service)

    @property
    def _due_at(self) -> datetime:
        return max(filter(None, (self.timing.starts, timezone.now())))

    def _delay_checks(self) -> Iterator[ApprovalCheck]:
        if self.operation and self.operation.approval_lapsed:
            yield ApprovalCheck("Earlier approval", Verdict.WARN, self.operation.status.message)
        if ahead := self.queued_behind:
            message = f"Queued behind “{operation_title(ahead.spec)}”, which must finish first."
            yield ApprovalCheck("Queue", Verdict.WARN, message)
        if freeze := freeze_at(self.freezes, self._due_at):
            message = f"The operation cannot start during {format_freeze(freeze)}."
            yield ApprovalCheck("Change freeze", Verdict.WARN, message)
        elif self.freezes:
            message = f"The operation would not start during {format_freeze(self.freezes[0])}."
            yield ApprovalCheck("Change freeze", Verdict.MUTED, message)

    @property
    def concerns(self) -> list[ApprovalCheck]:
        return [check for check in self.checks if check.verdict in (Verdict.WARN, Verdict.BAD)]

    @cached_property
    def budget_warnings(self) -> list[str]:
        projects = Project.objects.select_related("organization")
        project = projects.filter(namespace=self.service.namespace).first()
        if project is None or not self.effects.resizes or not has_budget(project.organization):
            return []
        configs = self.effects.after, self.effects.before
        return budget_warnings(project.organization, load_catalog(), *configs)


def get_preview_backups(
    operation: OperationBlueprint, service: ManagedService
) -> list[ServiceBackup]:
    """Returns the backups that the operation's preview needs, which for most is none."""
    if operation.type is not OperationType.RESTORE_IN_PLACE:
        return []
    return filter_restorable(backups_by_service_uid(service.namespace, service.uid))


def preview_new_operation(
    operation: OperationBlueprint, parameters: Json, service: ManagedService, *, in_window: bool
) -> OperationPreview | None:
    """Previews an operation that has not been requested. Returns None for an unplaced service."""
    now, backups = timezone.now(), get_preview_backups(operation, service)
    effects = build_preview(
        operation, parameters, service, now, in_window=in_window, backups=backups
    )
    return OperationPreview(effects, operation, service, planes_by_name()) if effects else None


def preview_restore_to_new(
    namespace: str, spec: OperationSpec, *, in_window: bool = False
) -> OperationPreview | None:
    """Previews a `RestoreToNew`. Returns None if the restore would be refused."""
    catalog, now = load_catalog(), timezone.now()
    with suppress(RefusedError):
        backups = filter_restorable(backups_by_service_uid(namespace, spec.service_uid))
        new = validate_restore_to_new(spec, backups, catalog, now)
        sources = Service.objects.filter(uid=spec.service_uid)
        source = sources.first() if new.point.target_time else None
        blueprint = catalog.blueprint(new.plan.class_ref.name)
        if blueprint and (operation := blueprint.operation(spec.type)):
            config = to_effective_configuration(resolve_spec(new.spec, new.plan, blueprint))
            metadata = Metadata(name=new.name, namespace=namespace)
            service = ManagedService(metadata=metadata, spec=new.spec)
            effects = build_restore_preview(
                operation,
                blueprint,
                new,
                config,
                now,
                in_window=in_window,
                backups=backups,
                source=source.resource if source else None,
            )
            policies = new.point.source.deletion_policy, new.spec.deletion_policy
            labels = (DELETION_POLICY_LABELS[policy] for policy in policies)
            effects.changes.append(FieldChange("On delete", *labels))
            return OperationPreview(effects, operation, service, {})
    return None
