"""Reads a broker's catalog when that is due, and keeps its classes and plans the same as it."""

from collections.abc import Mapping
from datetime import timedelta
from functools import partial

from chandlery.adapters.kube.builtin import NAMESPACE
from chandlery.adapters.open_service_broker import CATALOG_REQUEST, BrokerClient
from chandlery.contract import kinds
from chandlery.contract.errors import RefusedError, refusal, refuse_if_any
from chandlery.contract.kinds.broker import READY, Broker
from chandlery.contract.kinds.broker_catalog import BaseBrokerClass, BaseBrokerPlan, BrokerEntrySpec
from chandlery.contract.meta import Metadata, get_path, utc_now
from chandlery.contract.names import MANAGER, MAX_PROJECT_BROKERS, Annotation, Label
from chandlery.contract.quantities import format_count
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.brokers.restrictions import restriction_problems
from chandlery.controller.brokers import access
from chandlery.controller.brokers.catalog_parser import parse_catalog
from chandlery.controller.cache import ObjectKey
from chandlery.controller.call_results import ParsedBrokerCatalog
from chandlery.controller.context import REQUEUE_IDLE, REQUEUE_SLOW, ControllerContext

CatalogKind = type[BaseBrokerClass] | type[BaseBrokerPlan]
_MAX_BACKOFF_SECONDS = 1200


def reconcile(context: ControllerContext, key: ObjectKey) -> float | None:
    broker = access.get_broker(context, key)
    if broker is None:
        return None
    status, took_services = broker.status, broker.accepts_new_services
    was_refused = not took_services or _lacks_credentials(broker)
    if not broker.deleting:
        context.store.add_finalizer(broker)
        try:
            _validate_broker(context, broker)
        except RefusedError as refused:
            status.next_list_at = None
            _set_ready_condition(broker, refused.reason, str(refused))
        else:
            _fetch_catalog_if_due(context, broker, key, at_once=was_refused)
    if _collect_garbage(context, broker, key):
        return None
    context.store.save_status(broker, status)
    if broker.accepts_new_services != took_services:
        context.notify_changed(kinds.BrokerPlan.API, key)
    if _lacks_credentials(broker):
        return REQUEUE_IDLE  # No watch tells when the Secret is replaced.
    wait = (
        (status.next_list_at - utc_now()).total_seconds() if status.next_list_at else REQUEUE_SLOW
    )
    return min(max(wait, 1), REQUEUE_SLOW)


def _catalog_kinds(broker: Broker) -> tuple[CatalogKind, CatalogKind]:
    if broker.namespace:
        return kinds.BrokerClass, kinds.BrokerPlan
    return kinds.ClusterBrokerClass, kinds.ClusterBrokerPlan


def _lacks_credentials(broker: Broker) -> bool:
    ready = broker.status.condition(READY)
    return ready is not None and ready.reason == Reason.CREDENTIALS_NOT_GIVEN


def _validate_broker(context: ControllerContext, broker: Broker) -> None:
    # First, so that any other reason in the status means that this check has passed.
    access.check_credentials(context, broker)
    if broker.namespace:
        project = context.store.caches[NAMESPACE].get_group(ObjectKey("", broker.namespace))
        notes = (get_path(each, "metadata.annotations") or {} for each in project)
        if not any(each.get(Annotation.OWN_BROKERS) == "true" for each in notes):
            message = "The provider does not allow this project brokers of its own."
            raise refusal(Reason.BROKER_NOT_ALLOWED, message)
        siblings = context.store.get_all_readonly(kinds.ServiceBroker, broker.namespace).values()
        older = [e for e in siblings if (e.created_at, e.name) < (broker.created_at, broker.name)]
        if len(older) >= MAX_PROJECT_BROKERS:
            message = f"A project has at most {MAX_PROJECT_BROKERS} brokers."
            raise refusal(Reason.BROKER_NOT_ALLOWED, message)
    refuse_if_any(restriction_problems(broker.spec.catalog_restrictions))


def _fetch_catalog_if_due(
    context: ControllerContext, broker: Broker, key: ObjectKey, *, at_once: bool
) -> None:
    status = broker.status
    if at_once:
        status.remove_condition(READY)
    if not (broker.catalog_pending or (status.next_list_at and status.next_list_at <= utc_now())):
        return
    token = broker.metadata.generation, status.next_list_at
    busy, result = context.catalog_fetches.poll(broker.uid, token)
    if result is None and not busy:
        try:
            read = partial(
                _fetch_catalog, access.build_endpoint(context, broker), broker.model_copy(deep=True)
            )
        except RefusedError as refused:
            result = refused
        else:
            wake = partial(context.enqueue, kinds.ServiceBroker.API, key)
            # Not behind the broker's services: the catalog says whether it is well.
            context.catalog_fetches.start(broker.uid, broker.uid, token, read, wake)
    if isinstance(result, RefusedError):
        status.failures += 1
        pause = min(2 ** min(status.failures, 20), _MAX_BACKOFF_SECONDS)
        status.next_list_at = utc_now() + timedelta(seconds=pause)
        _set_ready_condition(broker, result.reason, str(result))
    elif result:
        _apply_catalog(context, broker, key, result)
    if result:
        context.catalog_fetches.discard_result(broker.uid)


def _fetch_catalog(endpoint: BrokerClient, broker: Broker) -> ParsedBrokerCatalog | RefusedError:
    reply = endpoint.send(CATALOG_REQUEST)
    if reply.status != 200:
        return refusal(Reason.BROKER_UNAVAILABLE, reply.error_message)
    try:
        return parse_catalog(broker, reply.body)
    except RefusedError as refused:
        return refused


def _apply_catalog(
    context: ControllerContext, broker: Broker, key: ObjectKey, listing: ParsedBrokerCatalog
) -> None:
    status, spec = broker.status, broker.spec
    classes, plans = _catalog_kinds(broker)
    _sync_entries(context, key, classes, listing.classes)
    _sync_entries(context, key, plans, listing.plans)
    status.classes, status.plans, status.failures = len(listing.classes), len(listing.plans), 0
    status.last_listed_at = utc_now()
    interval = timedelta(seconds=spec.relist_interval_seconds)
    status.next_list_at = None if spec.relist_behavior == "Manual" else utc_now() + interval
    offered = (
        f"{format_count(status.classes, 'offering')} with {format_count(status.plans, 'plan')}"
    )
    _set_ready_condition(broker, Reason.LISTED, f"It has {offered}.")
    context.notify_changed(kinds.BrokerPlan.API, key)


def _list_entries(
    context: ControllerContext, key: ObjectKey, kind: CatalogKind
) -> list[BaseBrokerClass | BaseBrokerPlan]:
    return [kind.parse(each) for each in context.store.caches[kind.API].get_group(key)]


def _sync_entries(
    context: ControllerContext,
    key: ObjectKey,
    kind: CatalogKind,
    wanted: Mapping[str, BrokerEntrySpec],
) -> None:
    store, existing = context.store, {each.name: each for each in _list_entries(context, key, kind)}
    for name, spec in wanted.items():
        metadata = Metadata(name=name, namespace=key.namespace, labels={Label.MANAGED_BY: MANAGER})
        if (known := existing.get(name)) is None:
            store.create(kind.model_validate({"metadata": metadata, "spec": spec}))
        elif known.spec.to_json() != spec.to_json():
            store.replace_spec(known, spec)
    for name, known in existing.items():
        if known.status.removed_from_broker_catalog != (name not in wanted):
            known.status.removed_from_broker_catalog = name not in wanted
            store.save_status(known, known.status)


def _collect_garbage(context: ControllerContext, broker: Broker, key: ObjectKey) -> bool:
    """Removes what nothing uses and nobody may order any more. True if that was the broker."""
    # Whoever is placed after this finds what is removed here closed already.
    with context.placement_lock:
        instances = list(access.list_instances(context, broker))
    broker.status.services = len(instances)
    paths = ("class.name", "terms.plan.name", "pending.plan.name")
    used = {get_path(each, path) for each in instances for path in paths}
    ending = broker.deleting and not instances
    for kind in reversed(_catalog_kinds(broker)):
        for each in context.store.caches[kind.API].get_group(key):
            name, removed = each["metadata"]["name"], "status.removedFromBrokerCatalog"
            if ending or (get_path(each, removed) and name not in used):
                context.store.delete_if_exists(kind.API, name, key.namespace)
    if ending:
        access.delete_credentials_copy(context, broker)
        context.store.remove_finalizer(broker)
    return ending


def _set_ready_condition(broker: Broker, reason: str, message: str) -> None:
    generation = broker.metadata.generation
    broker.status.set_condition(READY, reason == Reason.LISTED, reason, message, generation)
