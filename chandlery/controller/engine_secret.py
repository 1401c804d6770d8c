"""Manages the Secret with an engine's superuser passwords and CA key, which tenants cannot read."""

from collections.abc import Mapping

from chandlery.adapters.kube.builtin import SECRET, opaque_secret, secret_values
from chandlery.contract.kinds import ManagedService
from chandlery.contract.meta import Json
from chandlery.contract.names import MANAGER, Label, engines_namespace
from chandlery.controller.context import ControllerContext
from chandlery.controller.namespaces import ensure_companion_namespace
from chandlery.controller.planes.interface import DriverError, Engine, EngineId


def get_engine_id(service: ManagedService) -> EngineId:
    return EngineId(service.namespace, service.name, service.uid)


def service_labels(service: ManagedService) -> dict[str, str]:
    return {Label.MANAGED_BY: MANAGER, Label.SERVICE_UID: service.uid}


def get_or_create_secret(context: ControllerContext, service: ManagedService) -> Json:
    cluster = context.store.cluster
    if secret := cluster.find(SECRET, *secret_location(service)):
        return secret
    if service.provisioned:
        raise DriverError("The engine's own Secret is missing from the cluster.")
    ensure_companion_namespace(context, service.namespace)
    name, namespace = secret_location(service)
    metadata = {"name": name, "namespace": namespace, "labels": service_labels(service)}
    values = context.driver_for(service).generate_secrets(service.name)
    return cluster.create(opaque_secret(metadata, values))


def load_engine(
    context: ControllerContext, service: ManagedService, secret: Json | None = None
) -> Engine:
    """Builds the `Engine` that a placed service's driver works with."""
    status = service.status
    assert status.pins is not None
    assert status.effective_configuration is not None
    return Engine(
        get_engine_id(service),
        status.effective_configuration,
        status.pins.plan,
        secret_values(secret or get_or_create_secret(context, service)),
        service.provisioned,
        status.applied_revision == status.effective_configuration.revision,
        service.frozen,
        service.reclaim_requested,
    )


def patch_engine_secret(
    context: ControllerContext, service: ManagedService, values: Mapping[str, str | None]
) -> None:
    """Changes the engine's own Secret, in one write. None removes a key."""
    updates = {key: value for key, value in values.items() if value is not None}
    changes = {"data": dict.fromkeys(values) | opaque_secret({}, updates)["data"]}
    context.store.cluster.patch(SECRET, *secret_location(service), changes)


def remove_engine(context: ControllerContext, family: str, engine: EngineId) -> bool:
    """Takes one step toward removing an engine and its Secrets. Returns True when done."""
    if not context.plane.drivers[family].remove(engine):
        return False
    store, selector = context.store, f"{Label.SERVICE_UID}={engine.uid}"
    for secret in store.cluster.items(SECRET, engine.namespace, selector):
        store.delete_if_exists(SECRET, secret["metadata"]["name"], engine.namespace)
    store.delete_if_exists(SECRET, *secret_location(engine))
    return True


def secret_location(service: ManagedService | EngineId) -> tuple[str, str]:
    """Returns the name and namespace of the engine's Secret."""
    return f"{service.name}-{service.uid}", engines_namespace(service.namespace)
