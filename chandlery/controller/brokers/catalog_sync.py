"""Fetches a broker's catalog when due, and syncs its class and plan objects with it."""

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
    status, was_accepting = broker.status, broker.accepts_new_services
    was_refused = not was_accepting or _lacks_credentials(broker)
    if not broker.deleting:
        context.store.add_finalizer(broker)
        try:
            _validate_broker(context, broker)
        except RefusedError as refused:
            status.next_list_at = None
            _set_ready_condition(broker, refused.reason, str(refused))
        else:
            _fetch_catalog_if_due(context, broker, key, force=was_refused)
    if _collect_garbage(context, broker, key):
        return None
    context.store.save_status(broker, status)
    if broker.accepts_new_services != was_accepting:
        context.notify_changed(kinds.BrokerPlan.API, key)
    if _lacks_credentials(broker):
        return REQUEUE_IDLE  # Secrets are not watched, so poll.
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
        annotations = (get_path(namespace, "metadata.annotations") or {} for namespace in project)
        if not any(entries.get(Annotation.OWN_BROKERS) == "true" for entries in annotations):
            message = "The provider does not allow this project brokers of its own."
            raise refusal(Reason.BROKER_NOT_ALLOWED, message)
        siblings = context.store.get_all_readonly(kinds.ServiceBroker, broker.namespace).values()
        position = broker.created_at, broker.name
        older = [other for other in siblings if (other.created_at, other.name) < position]
        if len(older) >= MAX_PROJECT_BROKERS:
            message = f"A project has at most {MAX_PROJECT_BROKERS} brokers."
            raise refusal(Reason.BROKER_NOT_ALLOWED, message)
    refuse_if_any(restriction_problems(broker.spec.catalog_restrictions))


def _fetch_catalog_if_due(
    context: ControllerContext, broker: Broker, key: ObjectKey, *, force: bool
) -> None:
    status = broker.status
    if force:
        status.remove_condition(READY)
    if not (broker.catalog_pending or (status.next_list_at and status.next_list_at <= utc_now())):
        return
    token = broker.metadata.generation, status.next_list_at
    busy, result = context.catalog_fetches.poll(broker.uid, token)
    if result is None and not busy:
        try:
            client = access.build_broker_client(context, broker)
            fetch = partial(_fetch_catalog, client, broker.model_copy(deep=True))
        except RefusedError as refused:
            result = refused
        else:
            enqueue = partial(context.enqueue, kinds.ServiceBroker.API, key)
            # Queued apart from the services' calls, since this is also the health check.
            context.catalog_fetches.start(broker.uid, broker.uid, token, fetch, enqueue)
    if isinstance(result, RefusedError):
        status.failures += 1
        backoff = min(2 ** min(status.failures, 20), _MAX_BACKOFF_SECONDS)
        status.next_list_at = utc_now() + timedelta(seconds=backoff)
        _set_ready_condition(broker, result.reason, str(result))
    elif result:
        _apply_catalog(context, broker, key, result)
    if result:
        context.catalog_fetches.discard_result(broker.uid)


def _fetch_catalog(client: BrokerClient, broker: Broker) -> ParsedBrokerCatalog | RefusedError:
    reply = client.send(CATALOG_REQUEST)
    if reply.status != 200:
        return refusal(Reason.BROKER_UNAVAILABLE, reply.error_message)
    try:
        return parse_catalog(broker, reply.body)
    except RefusedError as refused:
        return refused


def _apply_catalog(
    context: ControllerContext, broker: Broker, key: ObjectKey, catalog: ParsedBrokerCatalog
) -> None:
    status, spec = broker.status, broker.spec
    classes, plans = _catalog_kinds(broker)
    _sync_entries(context, key, classes, catalog.classes)
    _sync_entries(context, key, plans, catalog.plans)
    status.classes, status.plans, status.failures = len(catalog.classes), len(catalog.plans), 0
    status.last_listed_at = utc_now()
    interval = timedelta(seconds=spec.relist_interval_seconds)
    status.next_list_at = None if spec.relist_behavior == "Manual" else utc_now() + interval
    summary = (
        f"{format_count(status.classes, 'offering')} with {format_count(status.plans, 'plan')}"
    )
    _set_ready_condition(broker, Reason.LISTED, f"The broker has {summary}.")
    context.notify_changed(kinds.BrokerPlan.API, key)


def _sync_entries(
    context: ControllerContext,
    key: ObjectKey,
    kind: CatalogKind,
    wanted: Mapping[str, BrokerEntrySpec],
) -> None:
    store = context.store
    entries = [kind.parse(manifest) for manifest in store.caches[kind.API].get_group(key)]
    existing = {entry.name: entry for entry in entries}
    for name, spec in wanted.items():
        metadata = Metadata(name=name, namespace=key.namespace, labels={Label.MANAGED_BY: MANAGER})
        if (entry := existing.get(name)) is None:
            store.create(kind.model_validate({"metadata": metadata, "spec": spec}))
        elif entry.spec.to_json() != spec.to_json():
            store.replace_spec(entry, spec)
    for name, entry in existing.items():
        if entry.status.removed_from_broker_catalog != (name not in wanted):
            entry.status.removed_from_broker_catalog = name not in wanted
            store.save_status(entry, entry.status)


def _collect_garbage(context: ControllerContext, broker: Broker, key: ObjectKey) -> bool:
    """Deletes unused, withdrawn classes and plans. Returns True if it finalized the broker."""
    # A service that is placed after this sees these entries as withdrawn already.
    with context.placement_lock:
        instances = list(access.list_instances(context, broker))
    broker.status.services = len(instances)
    paths = ("class.name", "terms.plan.name", "pending.plan.name")
    used = {get_path(instance, path) for instance in instances for path in paths}
    finalizing = broker.deleting and not instances
    for kind in reversed(_catalog_kinds(broker)):
        for manifest in context.store.caches[kind.API].get_group(key):
            name, removed = manifest["metadata"]["name"], "status.removedFromBrokerCatalog"
            if finalizing or (get_path(manifest, removed) and name not in used):
                context.store.delete_if_exists(kind.API, name, key.namespace)
    if finalizing:
        access.delete_credentials_copy(context, broker)
        context.store.remove_finalizer(broker)
    return finalizing


def _set_ready_condition(broker: Broker, reason: str, message: str) -> None:
    generation = broker.metadata.generation
    broker.status.set_condition(READY, reason == Reason.LISTED, reason, message, generation)
