"""Reads a broker's catalog when that is due, and keeps its classes and plans the same as it."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta
from functools import partial

from chandlery.adapters.kube.builtin import NAMESPACE
from chandlery.adapters.kube.errors import NotFound
from chandlery.adapters.open_service_broker import CATALOG, Endpoint
from chandlery.contract import kinds
from chandlery.contract.errors import Refused, refusal, refuse_if_any
from chandlery.contract.kinds.broker import READY, Broker
from chandlery.contract.kinds.broker_catalog import ListedClass, ListedPlan, ListedSpec
from chandlery.contract.meta import Metadata, utc_now, value_at
from chandlery.contract.names import MANAGER, MOST_OWN_BROKERS, Annotation, Label
from chandlery.contract.quantities import show_count
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.brokers.listing import Listing, read_catalog
from chandlery.contract.rules.brokers.restrictions import restriction_problems
from chandlery.controller.brokers import access
from chandlery.controller.cache import Key
from chandlery.controller.context import AT_REST, EVENTUALLY, Context

Kind = type[ListedClass] | type[ListedPlan]
_LONGEST_BACKOFF_SECONDS = 1200


def reconcile(context: Context, key: Key) -> float | None:
    broker = access.broker_at(context, key)
    if broker is None:
        return None
    status, took_services = broker.status, broker.accepts_new_services
    was_refused = not took_services or _lacks_credentials(broker)
    if not broker.deleting:
        context.store.add_finalizer(broker)
        try:
            _check(context, broker)
        except Refused as refused:
            status.next_list_at = None
            _report(broker, refused.reason, str(refused))
        else:
            _list_if_due(context, broker, key, at_once=was_refused)
    if _tidy(context, broker, key):
        return None
    context.store.save_status(broker, status)
    if broker.accepts_new_services != took_services:
        context.notify_changed(kinds.BrokerPlan.API, key)
    if _lacks_credentials(broker):
        return AT_REST  # No watch tells when the Secret is replaced.
    wait = (status.next_list_at - utc_now()).total_seconds() if status.next_list_at else EVENTUALLY
    return min(max(wait, 1), EVENTUALLY)


def _kinds(broker: Broker) -> tuple[Kind, Kind]:
    if broker.namespace:
        return kinds.BrokerClass, kinds.BrokerPlan
    return kinds.ClusterBrokerClass, kinds.ClusterBrokerPlan


def _lacks_credentials(broker: Broker) -> bool:
    ready = broker.status.condition(READY)
    return ready is not None and ready.reason == Reason.CREDENTIALS_NOT_GIVEN


def _check(context: Context, broker: Broker) -> None:
    # First, so that any other reason in the status means that this check has passed.
    access.check_credentials(context, broker)
    if broker.namespace:
        project = context.store.caches[NAMESPACE].get_group(Key("", broker.namespace))
        notes = (value_at(each, "metadata.annotations") or {} for each in project)
        if not any(each.get(Annotation.OWN_BROKERS) == "true" for each in notes):
            message = "The provider does not allow this project brokers of its own."
            raise refusal(Reason.BROKER_NOT_ALLOWED, message)
        siblings = context.store.get_all_readonly(kinds.ServiceBroker, broker.namespace).values()
        older = [e for e in siblings if (e.created_at, e.name) < (broker.created_at, broker.name)]
        if len(older) >= MOST_OWN_BROKERS:
            message = f"A project has at most {MOST_OWN_BROKERS} brokers."
            raise refusal(Reason.BROKER_NOT_ALLOWED, message)
    refuse_if_any(restriction_problems(broker.spec.catalog_restrictions))


def _list_if_due(context: Context, broker: Broker, key: Key, *, at_once: bool) -> None:
    status = broker.status
    if at_once:
        status.remove_condition(READY)
    if not (broker.catalog_pending or (status.next_list_at and status.next_list_at <= utc_now())):
        return
    token = broker.metadata.generation, status.next_list_at
    busy, result = context.catalog_fetches.poll(broker.uid, token)
    if result is None and not busy:
        try:
            read = partial(_read, access.endpoint_of(context, broker), broker.model_copy(deep=True))
        except Refused as refused:
            result = refused
        else:
            wake = partial(context.enqueue, kinds.ServiceBroker.API, key)
            # Not behind the broker's services: the catalog says whether it is well.
            context.catalog_fetches.start(broker.uid, broker.uid, token, read, wake)
    if isinstance(result, Refused):
        status.failures += 1
        pause = min(2 ** min(status.failures, 20), _LONGEST_BACKOFF_SECONDS)
        status.next_list_at = utc_now() + timedelta(seconds=pause)
        _report(broker, result.reason, str(result))
    elif result:
        _take_in(context, broker, key, result)
    if result:
        context.catalog_fetches.discard_result(broker.uid)


def _read(endpoint: Endpoint, broker: Broker) -> Listing | Refused:
    reply = endpoint.send(CATALOG)
    if reply.status != 200:
        return refusal(Reason.BROKER_UNAVAILABLE, reply.error_message)
    try:
        return read_catalog(broker, reply.body)
    except Refused as refused:
        return refused


def _take_in(context: Context, broker: Broker, key: Key, listing: Listing) -> None:
    status, spec = broker.status, broker.spec
    classes, plans = _kinds(broker)
    _match(context, key, classes, listing.classes)
    _match(context, key, plans, listing.plans)
    status.classes, status.plans, status.failures = len(listing.classes), len(listing.plans), 0
    status.last_listed_at = utc_now()
    interval = timedelta(seconds=spec.relist_interval_seconds)
    status.next_list_at = None if spec.relist_behavior == "Manual" else utc_now() + interval
    offered = f"{show_count(status.classes, 'offering')} with {show_count(status.plans, 'plan')}"
    _report(broker, Reason.LISTED, f"It has {offered}.")
    context.notify_changed(kinds.BrokerPlan.API, key)


def _listed(context: Context, key: Key, kind: Kind) -> list[ListedClass | ListedPlan]:
    return [kind.parse(each) for each in context.store.caches[kind.API].get_group(key)]


def _match(context: Context, key: Key, kind: Kind, wanted: Mapping[str, ListedSpec]) -> None:
    store, existing = context.store, {each.name: each for each in _listed(context, key, kind)}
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


def _tidy(context: Context, broker: Broker, key: Key) -> bool:
    """Removes what nothing uses and nobody may order any more. True if that was the broker."""
    # Whoever is placed after this finds what is removed here closed already.
    with context.placement_lock:
        instances = list(access.instances_of(context, broker))
    broker.status.services = len(instances)
    paths = ("class.name", "terms.plan.name", "pending.plan.name")
    used = {value_at(each, path) for each in instances for path in paths}
    ending = broker.deleting and not instances
    for kind in reversed(_kinds(broker)):
        for each in context.store.caches[kind.API].get_group(key):
            name, removed = each["metadata"]["name"], "status.removedFromBrokerCatalog"
            if ending or (value_at(each, removed) and name not in used):
                with suppress(NotFound):
                    context.store.cluster.delete(kind.API, name, key.namespace)
    if ending:
        access.forget_credentials(context, broker)
        context.store.remove_finalizer(broker)
    return ending


def _report(broker: Broker, reason: str, message: str) -> None:
    generation = broker.metadata.generation
    broker.status.set_condition(READY, reason == Reason.LISTED, reason, message, generation)
