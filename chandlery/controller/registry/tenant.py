"""Applies a Tenant's entries, each once those that it depends on are ready."""

from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from chandlery.adapters.go_templates.sandbox import SANDBOX
from chandlery.adapters.kube.discovery import discover
from chandlery.adapters.kube.errors import AlreadyExists, Conflict, Forbidden, NotFound
from chandlery.contract.errors import ChandleryError, Refused
from chandlery.contract.kinds import Tenant, TenantRegistry
from chandlery.contract.kinds.tenant import Child, State
from chandlery.contract.kinds.tenant_template import Entry
from chandlery.contract.meta import ApiType, Json, utc_now
from chandlery.contract.rules.registry import conditions, tracking
from chandlery.contract.rules.registry.readiness import Standing, standing_of
from chandlery.contract.rules.registry.rendering import manifest_for
from chandlery.contract.rules.registry.retention import spare
from chandlery.contract.rules.registry.rows import Row
from chandlery.contract.rules.registry.templates import in_order
from chandlery.contract.words import words
from chandlery.controller.cache import Key
from chandlery.controller.context import SOON, Context
from chandlery.controller.registry import cleanup, identity
from chandlery.controller.registry.objects import Contested, Hands, fingerprint

# Watches bring changes. This is for a kind that cannot be watched.
_AT_REST_SECONDS, _LONGEST_RETRY_SECONDS = 900, 120


@dataclass
class Wanted:
    entry: Entry
    child: Child
    api: ApiType | None = None
    manifest: Json | None = None
    """None if it could not be worked out, which `child` then says."""


def reconcile(context: Context, key: Key) -> float | None:
    tenant = context.store.get(Tenant, key.name, key.namespace)
    if tenant is None:
        context.tenant_tracker.applied_fingerprints.pop(key, None)
        return None
    hands = Hands(identity.acting_for(context.store.cluster, tenant.namespace), tenant)
    if tenant.deleting:
        return cleanup.dismantle(context, hands)
    try:
        entries = in_order(tenant.spec.entries)
    except Refused as refused:
        conditions.report_disorder(tenant, refused)
        context.store.save_status(tenant, tenant.status)
        return None
    return _converge(context, hands, entries)


def _converge(context: Context, hands: Hands, entries: list[Entry]) -> float:
    tenant, before = hands.tenant, hands.tenant.status.resources
    row = Row.from_tenant(tenant.spec.uid, tenant.metadata.annotations)
    variables = row.variables(tenant.registry, tenant.spec.template_ref)
    wanted = [_want(hands, entry, variables) for entry in entries]
    _carry_over(
        wanted, before, same_spec=tenant.status.observed_generation == tenant.metadata.generation
    )
    named = {each.child.identity for each in wanted}
    unwanted = [each for each in before if each.name and each.identity not in named]
    spare(unwanted, entries, [each.child for each in wanted])
    # An entry that fails to render may well mean one of those.
    if all(each.manifest for each in wanted):
        unwanted = cleanup.remove(hands, unwanted, "RemovedFromTemplate")
    for child in unwanted:
        child.state, child.since = State.REMOVING, child.since or utc_now()
    tenant.status.resources = [*(each.child for each in wanted), *unwanted]
    if named - {each.identity for each in before}:
        # Listed before it is made, so that a crash leaves nothing that would never be removed.
        _save(context, tenant)
    raced = False
    for each in wanted:
        try:
            _stand(each, _step(context, hands, each, wanted))
        except (Conflict, AlreadyExists):
            raced = True
        except Contested as error:
            _stand(each, (State.CONFLICTED, str(error)))
        except ChandleryError as error:
            _stand(each, (State.FAILED, _explained(error)))
    _save(context, tenant)
    delays = [*map(_next_look, wanted), *map(cleanup.next_look, unwanted)]
    return SOON if raced else min(delays, default=_AT_REST_SECONDS)


def _save(context: Context, tenant: Tenant) -> None:
    conditions.summarize(tenant)
    if context.store.save_status(tenant, tenant.status):
        context.notify_changed(TenantRegistry.API, Key(tenant.namespace, tenant.registry))


def _want(hands: Hands, entry: Entry, variables: dict[str, str]) -> Wanted:
    version, kind = str(entry.spec.get("apiVersion")), str(entry.spec.get("kind"))
    child = Child(
        id=entry.id, api_version=version, kind=kind, deletion_policy=entry.deletion_policy
    )
    try:
        manifest = manifest_for(entry, hands.tenant.namespace, variables, SANDBOX.render)
        api = discover(hands.cluster, version, kind)
    except (Refused, NotFound) as error:
        child.message = str(error)
        return Wanted(entry, child)
    if not api.namespaced:
        del manifest["metadata"]["namespace"]
    child.name, child.namespace = (
        manifest["metadata"]["name"],
        manifest["metadata"].get("namespace", ""),
    )
    return Wanted(entry, child, api, tracking.marked(manifest, entry, hands.tenant))


def _carry_over(wanted: list[Wanted], before: list[Child], *, same_spec: bool) -> None:
    known, seen = {(e.identity, "" if e.name else e.id): e for e in before}, dict[object, str]()
    for each in wanted:
        child = each.child
        if each.manifest and (twin := seen.setdefault(child.identity, child.id)) != child.id:
            each.manifest, child.name, child.message = None, "", f"It is the same object as {twin}."
        if earlier := known.get((child.identity, "" if child.name else child.id)):
            child.applied, child.since = earlier.applied, earlier.since if same_spec else None
            if each.manifest and same_spec and earlier.state is not State.REMOVING:
                child.state, child.message = earlier.state, earlier.message


def _step(context: Context, hands: Hands, wanted: Wanted, others: list[Wanted]) -> Standing:
    entry, child, api, manifest = wanted.entry, wanted.child, wanted.api, wanted.manifest
    if api is None or manifest is None:
        return State.FAILED, child.message
    tenant, needed = hands.tenant, (e.child for e in others if e.entry.id in entry.depend_ids)
    unready = ", ".join(each.id for each in needed if each.state is not State.READY)
    waiting = State.WAITING, f"Waiting for {unready}."
    if unready and not child.applied:
        return waiting
    settled = context.tenant_tracker.applied_fingerprints.setdefault(
        Key(tenant.namespace, tenant.name), {}
    )
    with context.tenant_tracker.lock_for(child.identity):
        live = hands.find(api, child)
        wake = partial(context.enqueue, Tenant.API)
        context.tenant_tracker.ensure_watch(
            hands.cluster, tenant.namespace, api, child.namespace, wake
        )
        if live and "deletionTimestamp" in live["metadata"]:
            return State.PROGRESSING, "It is being deleted, and is made again afterwards."
        if live is None or settled.get(entry.id) != fingerprint(entry, manifest, live):
            if unready:
                # A change to Retain must not wait: the garbage collector would not.
                if live and tracking.is_of(live, tenant):
                    hands.mark_owned(api, manifest, live)
                return waiting
            if live is None:  # What was ready was another object.
                child.state = State.WAITING
            live = hands.write(api, entry, manifest, live)
            settled[entry.id] = fingerprint(entry, manifest, live)
    child.applied = True
    once = entry.creation_policy == "Once" and child.state is State.READY
    return (State.READY, "") if once or not entry.wait_for_ready else standing_of(live)


def _stand(wanted: Wanted, standing: Standing) -> None:
    child, (state, message) = wanted.child, standing
    child.since = None if state in (State.READY, State.WAITING) else child.since or utc_now()
    patience = wanted.entry.timeout_seconds
    if state is State.PROGRESSING and child.since and _age(child) >= patience:
        state, message = State.FAILED, f"It was not ready within {patience} s. {message}"
    child.state, child.message = state, words(message)


def _age(child: Child) -> float:
    return ((utc_now() - child.since) if child.since else timedelta()).total_seconds()


def _next_look(wanted: Wanted) -> float:
    child = wanted.child
    if child.state is State.PROGRESSING:
        return max(min(wanted.entry.timeout_seconds - _age(child), _LONGEST_RETRY_SECONDS), 1)
    if child.state in (State.FAILED, State.CONFLICTED):
        return min(1 + _age(child) / 2, _LONGEST_RETRY_SECONDS)
    return _AT_REST_SECONDS


def _explained(error: ChandleryError) -> str:
    if isinstance(error, Forbidden) and " cannot " in str(error):
        return f"The provider has not granted registries this. {error}"
    return str(error)
