"""A service's state in plain words, with the next step."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from django.urls import reverse

from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.contract.meta import Condition
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.pressure import visible_pressure_warnings
from chandlery.contract.rules.remedies import advice_for, member_failure
from chandlery.core.mirror.models import Operation, Service
from chandlery.core.ui.badges import is_status_stale
from services.backends import get_backend
from services.operation_info import describe_operations
from services.queries import stuck_operations

_MAX_STUCK_OPERATIONS = 5
_RECREATE_ADVICE = (
    "The tenant can use “Fix and recreate” on the service's page. Nothing is running yet."
)
_SEE_PLANS_ADVICE = (
    "A provider should look at Plans, which says what is missing."
    " The service then starts by itself."
)
_RETRYING_PREFIX = "The controller keeps trying. If this lasts more than a few minutes,"

# By the reason of the condition that is wrong: tone, what it means, and what to do.
_EXPLANATIONS_BY_REASON: dict[str, tuple[str, str, str]] = {
    Reason.PLAN_NOT_ENTITLED: (
        "warn",
        "The plan does not allow what was asked for",
        _RECREATE_ADVICE,
    ),
    Reason.PARAMETER_SCHEMA_REJECTED: (
        "warn",
        "A value is outside what is allowed",
        _RECREATE_ADVICE,
    ),
    Reason.CONNECTIVITY_CLASS_ABSENT: (
        "warn",
        "The connectivity class is unknown",
        _RECREATE_ADVICE,
    ),
    Reason.CLASS_NOT_VERIFIED: ("warn", "The class takes no new services", _SEE_PLANS_ADVICE),
    Reason.NO_QUALIFIED_DATA_PLANE: ("warn", "No data plane is suitable", _SEE_PLANS_ADVICE),
    Reason.FAMILY_NOT_QUALIFIED: ("warn", "No data plane runs this engine", _SEE_PLANS_ADVICE),
    Reason.RESERVATION_REJECTED: (
        "warn",
        "There is no room for the service",
        "A provider can raise the storage budget, or the tenant can recreate it smaller.",
    ),
    Reason.PLAN_QUOTA_EXCEEDED: (
        "warn",
        "The project has used up this plan's quota",
        "The service starts by itself once the tenant deletes another service of the plan.",
    ),
    Reason.ORGANIZATION_QUOTA_EXCEEDED: (
        "warn",
        "The organization has reached its limit",
        "The service starts by itself once a provider raises the limit, or a service is deleted.",
    ),
    Reason.PARAMETER_MUTATION_REJECTED: (
        "warn",
        "An edit was refused, and the service runs as before",
        "The tenant should undo the edit, and request an operation for that change.",
    ),
    Reason.PROVISIONING: (
        "muted",
        "The service is being created",
        "Nothing to do. The first service of a version also downloads its engine.",
    ),
    Reason.MEMBERS_NOT_READY: (
        "warn",
        "The service is up, but a member is down",
        f"{_RETRYING_PREFIX} read that member's log and check the disk.",
    ),
    Reason.ENGINE_UNAVAILABLE: (
        "bad",
        "The service is down: nobody can connect",
        f"{_RETRYING_PREFIX} call a provider, and tell the project's contacts.",
    ),
    Reason.AT_CONNECTION_LIMIT: (
        "warn",
        "The service is at its connection limit",
        "The tenant can close idle connections, or raise the limit in the engine's settings."
        " Backups and operations go on.",
    ),
    Reason.STORAGE_EXCEEDED: (
        "bad",
        "The service is blocked: it has run out of storage",
        "The tenant can expand its storage, or remove data as the service's overview describes."
        " Backups, downloads and operations go on.",
    ),
    Reason.FILLING_DISK: (
        "bad",
        "The service is blocked: it was filling a nearly full disk",
        "A provider should make room on the disk, or the tenant can remove what it has just added."
        " The block then ends by itself.",
    ),
    Reason.ADAPTER_FAILED: (
        "bad",
        "The controller cannot run the service",
        f"{_RETRYING_PREFIX} call a provider, who should fix the cause"
        " and read the controller's log.",
    ),
    Reason.BACKUP_FAILED: (
        "warn",
        "Backups are failing",
        "A provider should fix the cause, often a full disk, then request a backup.",
    ),
    Reason.OWNERSHIP_DRIFT: (
        "warn",
        "The service is frozen: it is up, but takes no operation and cannot be deleted",
        "A provider should find out who changed the Secret and why, then clear Frozen.",
    ),
    Reason.UPDATING: (
        "muted",
        "An operation is running on the service",
        "Nothing to do. The service is back when that ends.",
    ),
    Reason.HIBERNATED: ("muted", "The service is hibernated", "The tenant can resume it."),
    Reason.DRILL_FAILED: (
        "bad",
        "The newest backup may not restore",
        "A provider should find the cause, then request a backup and a drill.",
    ),
    Reason.RESTORE_SOURCE_INVALID: (
        "bad",
        "The restore into this service failed",
        "The service holds no data. The tenant can delete it, and restore another backup.",
    ),
    Reason.BROKER_UNAVAILABLE: (
        "warn",
        "The broker does not answer",
        f"{_RETRYING_PREFIX} whoever registered the broker should look at its page.",
    ),
    Reason.BROKER_REFUSED: (
        "warn",
        "The broker refused a request",
        "The tenant can fix what the broker names, and ask again.",
    ),
    Reason.BROKER_FAILED: (
        "bad",
        "The broker failed",
        "The tenant can try again from its page. If that fails too, ask the broker's operator.",
    ),
    Reason.ORPHAN_MITIGATION: (
        "warn",
        "The broker failed, and is asked to clean up",
        f"{_RETRYING_PREFIX} ask the broker's operator.",
    ),
    Reason.DELETING: ("muted", "The service is being deleted", "Nothing to do."),
    Reason.DELETION_CONFIRMATION_NEEDED: (
        "warn",
        "The deletion waits for confirmation",
        "The tenant can confirm under Settings, Delete. Until then nothing is removed.",
    ),
    Reason.DELETION_BLOCKED: (
        "bad",
        "The deletion is blocked",
        "Fix the cause. The deletion then goes on by itself.",
    ),
    Reason.CATALOG_REVISION_CHANGED: (
        "muted",
        "The service is behind the catalog",
        "No hurry: it keeps its revision until a provider moves it.",
    ),
}
_FAILURE_LABELS: dict[str, str] = {
    Reason.OUT_OF_MEMORY: "it lacks memory",
    Reason.DISK_FULL: "its disk is full",
    Reason.SETTING_REFUSED: "it refuses a setting",
    Reason.UNSCHEDULABLE: "no node can take it",
    Reason.START_FAILED: "it fails to start",
}
_FAILURE_SYMPTOM_REASONS = (
    Reason.ENGINE_UNAVAILABLE,
    Reason.MEMBERS_NOT_READY,
    Reason.ADAPTER_FAILED,
    Reason.UPDATING,
)
_REFUSED_EDIT_EXPLANATION = (
    _EXPLANATIONS_BY_REASON[Reason.PARAMETER_MUTATION_REJECTED][1],
    "The tenant should undo the edit.",
)
_DEFAULT_EXPLANATION = (
    "warn",
    "The service is not ready",
    "Send a provider the diagnostic bundle.",
)
_TONES_BY_SEVERITY = ("bad", "warn", "muted", "good")


@dataclass(frozen=True)
class DiagnosticFinding:
    tone: str
    title: str
    cause: str
    next_step: str
    since: datetime | None = None
    href: str = ""
    link_text: str = ""


def diagnose(row: Service) -> list[DiagnosticFinding]:
    stuck = stuck_operations().filter(namespace=row.namespace, service_uid=row.uid)
    findings = [
        *_diagnose_conditions(row),
        *_diagnose_limits(row),
        *_diagnose_stuck_operations(list(stuck.order_by("stuck_at")[:_MAX_STUCK_OPERATIONS])),
    ]
    only_notes = all(finding.tone == "muted" for finding in findings)
    if only_notes and row.resource.status.is_true(ServiceCondition.READY):
        step = "If the tenant cannot connect, compare their host, port and CA with the service's."
        cause = row.resource.status_message
        healthy = DiagnosticFinding("good", "The service is healthy", cause, step, row.phase_since)
        return [healthy, *findings]
    return sorted(findings, key=lambda finding: _TONES_BY_SEVERITY.index(finding.tone))


def _diagnose_conditions(row: Service) -> Iterator[DiagnosticFinding]:
    service, status = row.resource, row.resource.status
    if is_status_stale(service) or not status.conditions:
        title = "The service has not been picked up yet"
        if status.conditions:
            title = "Nobody is watching the service"
        cause = "The controller has not reported on it lately. A running database is not affected."
        step, since = "See whether the controller is running.", row.observed_at or row.created_at
        href = reverse("support:status")
        yield DiagnosticFinding("warn", title, cause, step, since, href, "Status")
        return
    conditions = map(status.condition, (ServiceCondition.READY, *service.failing_conditions))
    # Several conditions may share one cause; a failed probe is always a symptom.
    causes = {
        condition.reason: condition
        for condition in conditions
        if condition and condition.reason not in (Reason.READY, Reason.PROBE_FAILED)
    }
    if (frozen := status.condition(ServiceCondition.FROZEN)) and service.frozen:
        causes[frozen.reason] = frozen
    if (failure := member_failure(service)) and status.pins:
        for symptom in _FAILURE_SYMPTOM_REASONS:
            causes.pop(symptom, None)
        serving = status.is_true(ServiceCondition.CONNECTIVITY_READY)
        subject = "A member" if serving else "The service"
        title = f"{subject} is down: {_FAILURE_LABELS[failure.reason]}"
        tone, step = "warn" if serving else "bad", advice_for(failure.reason, status.pins.plan)
        yield DiagnosticFinding(tone, title, failure.message, step, failure.last_transition_time)
    yield from (_explain_condition(row, condition) for condition in causes.values())


def _diagnose_limits(row: Service) -> Iterator[DiagnosticFinding]:
    href = reverse("services:metrics", args=[row.namespace, row.name])
    step = "The project has been told how to make room."
    for warning in visible_pressure_warnings(row.resource):
        yield DiagnosticFinding(
            "warn", warning.title, warning.message, step, warning.since, href, "Metrics"
        )


def _explain_condition(row: Service, condition: Condition) -> DiagnosticFinding:
    tone, title, step = _EXPLANATIONS_BY_REASON.get(condition.reason, _DEFAULT_EXPLANATION)
    cause, since = condition.message, condition.last_transition_time
    if condition.type == ServiceCondition.CATALOG_PINNED:
        cause = f"The service runs revision {row.plan_revision}."
        href = reverse("catalog:revisions", args=[row.plan_name])
        return DiagnosticFinding(tone, title, cause, step, since, href, "The differences")
    advice = get_backend(row).refused_spec_advice
    if advice and step in (_RECREATE_ADVICE, _SEE_PLANS_ADVICE):
        return DiagnosticFinding(tone, title, cause, advice, since)
    if step == _SEE_PLANS_ADVICE:
        href = reverse("catalog:overview")
        return DiagnosticFinding(tone, title, cause, step, since, href, "Plans")
    if step == _RECREATE_ADVICE and row.placed:
        title, step = _REFUSED_EDIT_EXPLANATION
    return DiagnosticFinding(tone, title, cause, step, since)


def _diagnose_stuck_operations(rows: list[Operation]) -> Iterator[DiagnosticFinding]:
    for item in describe_operations(rows) if rows else ():
        operation, row = item.operation, item.row
        since, cause = operation.status.phase_since or row.created_at, operation.status.message
        if operation.awaits_decision:
            title, step = "has long waited for approval", "A provider should decide it."
            href = reverse("approvals:review", args=[row.namespace, row.name])
        elif operation.started:
            title, href = "is taking long", row.get_absolute_url()
            step = "Large databases take time. At its deadline it fails by itself."
        else:
            title, href = "is not moving", row.get_absolute_url()
            step = "Fix what the operation waits for, or see whether the controller is running."
        title, cause = f"{item.title} {title}", cause or "Not picked up."
        yield DiagnosticFinding("warn", title, cause, step, since, href, "The request")
