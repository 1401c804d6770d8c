"""Lets go of a Tenant's objects, last made first, as their deletion policies say."""

from chandlery.adapters.kube.discovery import rediscover
from chandlery.adapters.kube.errors import Conflict, Forbidden, KubeError, NotFound
from chandlery.contract.kinds import TenantRegistry, TenantTemplate
from chandlery.contract.kinds.tenant import Child, State
from chandlery.contract.meta import utc_now
from chandlery.contract.names import TENANT_FINALIZER
from chandlery.contract.rules.registry import conditions
from chandlery.contract.rules.registry.readiness import standing_of
from chandlery.contract.rules.registry.retention import spare
from chandlery.contract.words import words
from chandlery.controller.cache import Key
from chandlery.controller.context import Context
from chandlery.controller.reconcilers.engine_secret import is_project_deleted
from chandlery.controller.registry.objects import Hands

_LONGEST_PAUSE_SECONDS = 60


def dismantle(context: Context, hands: Hands) -> float | None:
    tenant, status = hands.tenant, hands.tenant.status
    # No sync rewrites a Tenant whose row has gone, so its template may know better.
    template = context.store.get_live(TenantTemplate, tenant.spec.template_ref, tenant.namespace)
    spare(status.resources, tenant.spec.entries + (template.spec.entries if template else []))
    status.resources = remove(
        hands, [each for each in status.resources if each.name], "TenantDeleted"
    )
    if not status.resources or is_project_deleted(context, tenant.namespace):
        # A deleted project waits for nothing, and takes only its own objects with it.
        for child in (each for each in status.resources if each.namespace != tenant.namespace):
            remove(hands, [child], "TenantDeleted")
        context.store.remove_finalizer(tenant, TENANT_FINALIZER)
        return None
    conditions.report_deletion(tenant)
    if context.store.save_status(tenant, status):
        context.notify_changed(TenantRegistry.API, Key(tenant.namespace, tenant.registry))
    return min(map(next_look, status.resources))


def remove(hands: Hands, children: list[Child], reason: str) -> list[Child]:
    """Returns those that are not done with. None is touched until those after it have gone."""
    left = list(children)
    for child in left:
        if child.state is not State.REMOVING:
            child.state, child.message, child.since = State.REMOVING, "", utc_now()
    for child in reversed(children):
        child.message = words(_obstacle(hands, child, reason))
        if not child.message:
            left.remove(child)
        # A claim goes only after the pods that use it, whose workload may be next.
        elif child.kind != "PersistentVolumeClaim":
            break
    return left


def next_look(child: Child) -> float:
    age = (utc_now() - child.since).total_seconds() if child.since else 0
    return min(1 + age / 4, _LONGEST_PAUSE_SECONDS)


def _obstacle(hands: Hands, child: Child, reason: str) -> str:
    try:
        api = rediscover(hands.cluster, child.api_version, child.kind)
        going = hands.delete_or_orphan(api, child, reason)
    except NotFound:
        return ""
    except Conflict:
        return "It is changing."
    except KubeError as error:
        # What it could never write, it has no need to remove.
        return "" if isinstance(error, Forbidden) and not child.applied else str(error)
    return f"It is being deleted. {standing_of(going)[1]}" if going else ""
