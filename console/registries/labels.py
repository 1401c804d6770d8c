"""The states of registries, templates, tenants and their resources, in words."""

from collections import Counter

from chandlery.contract.kinds import TenantRegistry, TenantTemplate
from chandlery.contract.kinds.tenant import READY, TenantResource, TenantResourceState
from chandlery.contract.kinds.tenant_template import VALID
from chandlery.contract.meta import Json
from chandlery.contract.names import Annotation
from chandlery.core.mirror.history import get_sync_failure
from chandlery.core.mirror.models import Tenant
from chandlery.core.ui.badges import Badge

ENGINE_LABELS = {"mysql": "MySQL", "mariadb": "MariaDB", "postgresql": "PostgreSQL"}
TLS_MODE_LABELS = {
    "Preferred": "If the server offers it",
    "Required": "Required, certificate not checked",
    "VerifyFull": "Required, certificate checked",
    "Disabled": "Off",
}
# For a tenant, and for one of its resources.
STATE_BADGES: dict[str, Badge] = {
    TenantResourceState.FAILED: Badge("Failed", "octagon-alert", "bad"),
    TenantResourceState.CONFLICTED: Badge("In conflict", "octagon-alert", "bad"),
    TenantResourceState.PROGRESSING: Badge("In progress", "loader-circle", "busy"),
    TenantResourceState.WAITING: Badge("Waiting", "clock", "muted"),
    TenantResourceState.READY: Badge("Ready", "circle-check", "good"),
    TenantResourceState.REMOVING: Badge("Removing", "loader-circle", "busy"),
    "Deleting": Badge("Deleting", "loader-circle", "busy"),
}
_REDACTED_MESSAGE = (
    "Only roles that read credentials see the details, which may quote the row's values."
)


def is_removal_confirmed(registry: TenantRegistry) -> bool:
    """Returns whether the held removals are confirmed and only wait for the controller."""
    held = registry.status.held_removals
    return held is not None and registry.annotation(Annotation.CONFIRM_REMOVALS) == held.token


def build_registry_context(registry: TenantRegistry) -> Json:
    status, failure = registry.status, get_sync_failure(registry)
    outdated = status.observed_generation != registry.metadata.generation
    held = None if registry.deleting or is_removal_confirmed(registry) else status.held_removals
    if registry.deleting:
        state = STATE_BADGES["Deleting"]
    elif outdated or registry.annotation(Annotation.SYNC) or is_removal_confirmed(registry):
        state = Badge("Syncing", "loader-circle", "busy")
    elif failure:
        state = Badge("Failing", "octagon-alert", "bad")
    elif held:
        state = Badge("Removals held", "hand", "warn")
    else:
        state = Badge("Synced", "circle-check", "good")
    return {
        "registry": registry,
        "state": state,
        "problem": failure.message if failure and not (outdated or registry.deleting) else "",
        "held": held,
        "engine": ENGINE_LABELS[registry.spec.source.type],
    }


def count_missing_and_surplus(registry: TenantRegistry, states: Counter[str]) -> Json:
    """Counts the desired tenants that do not exist, or those that exist beyond the desired."""
    difference = registry.status.desired - (states.total() - states["Deleting"])
    return {"missing": max(0, difference), "surplus": max(0, -difference)}


def build_template_context(template: TenantTemplate) -> Json:
    valid, problem = template.status.condition(VALID), ""
    if valid is None or valid.observed_generation != template.metadata.generation:
        state = Badge("Checking", "loader-circle", "busy")
    elif valid.status == "True":
        state = Badge("Valid", "circle-check", "good")
    else:
        state, problem = Badge("Not valid", "octagon-alert", "bad"), valid.message
    return {"template": template, "state": state, "problem": problem}


def build_tenant_context(row: Tenant, *, may_reveal: bool) -> Json:
    ready = row.resource.status.condition(READY)
    why = ready.message if ready and ready.status != "True" else ""
    if why and not may_reveal:
        entry, _, _ = why.partition(": ")
        child = next((item for item in row.resource.status.resources if item.id == entry), None)
        why = (
            f"{entry}: {get_child_message(child, may_reveal=False)}" if child else _REDACTED_MESSAGE
        )
    return {"tenant": row.resource, "state": STATE_BADGES[row.state], "why": why}


def get_child_message(child: TenantResource, *, may_reveal: bool) -> str:
    """Returns a resource's message, redacted if it may quote the row's secret values."""
    is_safe = not child.message or child.state is TenantResourceState.WAITING
    return child.message if may_reveal or is_safe else _REDACTED_MESSAGE
