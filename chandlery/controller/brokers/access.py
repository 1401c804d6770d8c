"""Looks up a broker and its catalog, and builds an authenticated client for it."""

from collections.abc import Iterator

from chandlery.adapters import addresses
from chandlery.adapters.kube.builtin import SECRET, opaque_secret, secret_bytes
from chandlery.adapters.open_service_broker import BrokerClient, basic_auth_header
from chandlery.contract import kinds
from chandlery.contract.errors import RefusedError, refusal
from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.broker import Broker
from chandlery.contract.meta import Json
from chandlery.contract.names import MANAGER, Label, engines_namespace
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.brokers.broker_catalog import BrokerCatalog
from chandlery.contract.rules.brokers.brokered_services import is_deprovisioned
from chandlery.contract.rules.brokers.destinations import credentials_digest
from chandlery.controller.brokers.destinations import check_destination
from chandlery.controller.cache import ObjectKey
from chandlery.controller.context import ControllerContext
from chandlery.controller.namespaces import ensure_companion_namespace, is_project_deleted
from chandlery.controller.placement_state import PlacementState


def get_broker(context: ControllerContext, key: ObjectKey) -> Broker | None:
    kind: type[Broker] = kinds.ServiceBroker if key.namespace else kinds.ClusterServiceBroker
    return context.store.get(kind, key.name, key.namespace)


def broker_key(service: ManagedService) -> ObjectKey:
    assert service.status.brokered is not None
    namespaced = service.spec.class_ref.kind == kinds.BrokerClass.API.kind
    return ObjectKey(service.namespace if namespaced else "", service.status.brokered.broker)


def load_broker_catalog(context: ControllerContext, service: ManagedService) -> BrokerCatalog:
    """Loads the project's catalog or the provider's, depending on `classRef.kind`."""
    store, project = context.store, service.namespace
    if service.spec.class_ref.kind == kinds.BrokerClass.API.kind:
        return BrokerCatalog(
            list(store.get_all_readonly(kinds.ServiceBroker, project).values()),
            list(store.get_all_readonly(kinds.BrokerClass, project).values()),
            list(store.get_all_readonly(kinds.BrokerPlan, project).values()),
        )
    return BrokerCatalog(
        list(store.get_all_readonly(kinds.ClusterServiceBroker).values()),
        list(store.get_all_readonly(kinds.ClusterBrokerClass).values()),
        list(store.get_all_readonly(kinds.ClusterBrokerPlan).values()),
        list(store.get_all_readonly(kinds.BrokerPreset).values()),
    )


def list_instances(context: ControllerContext, broker: Broker) -> Iterator[Json]:
    """Yields `status.brokered` of the broker's services, unparsed: there may be thousands."""
    for service in context.store.list_raw_services(PlacementState.BROKERED):
        instance = service["status"]["brokered"]
        if instance["brokerUID"] != broker.uid:
            continue
        # A finalized service stays in the cache until the watch reports its deletion.
        if "deletionTimestamp" not in service["metadata"] or not is_deprovisioned(
            ManagedService.parse(service)
        ):
            yield instance


def build_broker_client(context: ControllerContext, broker: Broker) -> BrokerClient:
    """Builds the broker's client. Raises `RefusedError` if its Secret is unusable."""
    # A value from a file, or from `echo`, ends in a line break that nobody meant.
    stored = _read_credentials(context, broker)
    values = {key: value.rstrip(b"\r\n") for key, value in stored.items()}
    needed = ("username", "password") if broker.spec.auth_info.basic else ("token",)
    if missing := [key for key in needed if not values.get(key)]:
        raise _unusable_secret_error(broker, f"has no {' or '.join(missing)}")
    if broker.spec.auth_info.basic:
        authorization = basic_auth_header(values["username"], values["password"])
    elif (token := values["token"].decode("latin-1").strip()).isascii() and token.isprintable():
        authorization = f"Bearer {token}"
    else:
        raise _unusable_secret_error(broker, "has a token with characters that no token has")
    allowed = addresses.networks_from_environment(addresses.ALLOWED_NETWORKS_VARIABLE)
    if not broker.namespace:
        allowed += addresses.networks_from_environment(addresses.PROVIDER_NETWORKS_VARIABLE)
    return BrokerClient(broker.spec.url, authorization, broker.spec.ca_bundle, allowed)


def check_credentials(context: ControllerContext, broker: Broker) -> None:
    """Raises `RefusedError` if the Secret is bound to another destination. Binds an unbound one.

    Project brokers are exempt: admission ensures that whoever edits one can read its Secret.
    """
    if not broker.namespace and (
        secret := context.store.cluster.find(SECRET, broker.secret_name, broker.secret_namespace)
    ):
        check_destination(context, broker, secret)
        broker.status.credentials_accepted_for = credentials_digest(broker)


def delete_credentials_copy(context: ControllerContext, broker: Broker) -> None:
    if broker.namespace:
        context.store.delete_if_exists(SECRET, *_copy_location(broker))


def _read_credentials(context: ControllerContext, broker: Broker) -> dict[str, bytes]:
    """Reads the broker's Secret. A project broker's is also copied, because a deleted project loses
    its Secrets before its services."""
    cluster = context.store.cluster
    secret = cluster.find(SECRET, broker.secret_name, broker.secret_namespace)
    copy = cluster.find(SECRET, *_copy_location(broker)) if broker.namespace else None
    if secret is None and copy and is_project_deleted(context, broker.namespace):
        return secret_bytes(copy)
    if secret is None:
        raise _unusable_secret_error(broker, "does not exist")
    if not broker.namespace:
        check_destination(context, broker, secret)
    if Label.MANAGED_BY in secret["metadata"].get("labels", {}):
        raise _unusable_secret_error(broker, "is a delivered one")
    if broker.namespace and (copy or {}).get("data") != secret.get("data"):
        ensure_companion_namespace(context, broker.namespace)
        name, namespace = _copy_location(broker)
        metadata = {"name": name, "namespace": namespace, "labels": {Label.MANAGED_BY: MANAGER}}
        (cluster.replace if copy else cluster.create)(opaque_secret(metadata, secret_bytes(secret)))
    return secret_bytes(secret)


def _copy_location(broker: Broker) -> tuple[str, str]:
    return f"broker-{broker.uid}", engines_namespace(broker.namespace)


def _unusable_secret_error(broker: Broker, problem: str) -> RefusedError:
    return refusal(
        Reason.BROKER_UNAVAILABLE, f"The broker's Secret {broker.secret_name} {problem}."
    )
