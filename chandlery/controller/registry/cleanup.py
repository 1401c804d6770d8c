"""Deletes or orphans a Tenant's objects, in reverse order of creation."""

from chandlery.adapters.kube.discovery import discover_in_any_version
from chandlery.adapters.kube.errors import ConflictError, ForbiddenError, KubeError, NotFoundError
from chandlery.contract.kinds import TenantRegistry, TenantTemplate
from chandlery.contract.kinds.tenant import TenantResource, TenantResourceState
from chandlery.contract.meta import utc_now
from chandlery.contract.names import TENANT_FINALIZER
from chandlery.contract.rules.registry.retention import mark_retained
from chandlery.contract.text import sanitize_text
from chandlery.controller.cache import ObjectKey
from chandlery.controller.context import ControllerContext
from chandlery.controller.namespaces import is_project_deleted
from chandlery.controller.registry import conditions
from chandlery.controller.registry.applier import ObjectApplier
from chandlery.controller.registry.readiness import evaluate_readiness

_MAX_REQUEUE_SECONDS = 60


def finalize_tenant(context: ControllerContext, applier: ObjectApplier) -> float | None:
    tenant, status = applier.tenant, applier.tenant.status
    # No sync rewrites a Tenant whose row has gone, so its template may know better.
    template = context.store.get_live(TenantTemplate, tenant.spec.template_ref, tenant.namespace)
    mark_retained(
        status.resources, tenant.spec.entries + (template.spec.entries if template else [])
    )
    status.resources = remove_children(
        applier, [child for child in status.resources if child.name], "TenantDeleted"
    )
    if not status.resources or is_project_deleted(context, tenant.namespace):
        # A deleted project waits for nothing, and takes only its own objects with it.
        for child in (child for child in status.resources if child.namespace != tenant.namespace):
            remove_children(applier, [child], "TenantDeleted")
        context.store.remove_finalizer(tenant, TENANT_FINALIZER)
        return None
    conditions.report_deletion(tenant)
    if context.store.save_status(tenant, status):
        context.notify_changed(TenantRegistry.API, ObjectKey(tenant.namespace, tenant.registry))
    return min(map(requeue_delay, status.resources))


def remove_children(
    applier: ObjectApplier, children: list[TenantResource], reason: str
) -> list[TenantResource]:
    """Removes objects last to first, waiting for each to go. Returns those that remain."""
    remaining = list(children)
    for child in remaining:
        if child.state is not TenantResourceState.REMOVING:
            child.state, child.message, child.since = TenantResourceState.REMOVING, "", utc_now()
    for child in reversed(children):
        child.message = sanitize_text(_try_remove(applier, child, reason))
        if not child.message:
            remaining.remove(child)
        # A claim goes only after the pods that use it, whose workload may be next.
        elif child.kind != "PersistentVolumeClaim":
            break
    return remaining


def age_seconds(child: TenantResource) -> float:
    """Returns how long the object has been in its present state."""
    return (utc_now() - child.since).total_seconds() if child.since else 0


def requeue_delay(child: TenantResource) -> float:
    return min(1 + age_seconds(child) / 4, _MAX_REQUEUE_SECONDS)


def _try_remove(applier: ObjectApplier, child: TenantResource, reason: str) -> str:
    try:
        api = discover_in_any_version(applier.cluster, child.api_version, child.kind)
        terminating = applier.delete_or_orphan(api, child, reason)
    except NotFoundError:
        return ""
    except ConflictError:
        return "The object is changing."
    except KubeError as error:
        # What it could never write, it has no need to remove.
        return "" if isinstance(error, ForbiddenError) and not child.applied else str(error)
    return (
        f"The object is being deleted. {evaluate_readiness(terminating)[1]}" if terminating else ""
    )
