"""Builds the Services, Poolers and routes that tenants connect to.

Their addresses stay the same when a restore in place brings another Cluster.
"""

from chandlery.adapters.kube.builtin import SERVICE
from chandlery.contract.kinds.service_status import Address
from chandlery.contract.meta import Json, get_path
from chandlery.contract.names import digest
from chandlery.controller.families.postgresql.blueprint import (
    POOLED,
    POOLED_READ_ONLY,
    READ_ONLY,
    READ_WRITE,
)
from chandlery.controller.families.postgresql.kubernetes import names
from chandlery.controller.families.postgresql.kubernetes.blueprint import BLUEPRINT, GATEWAY, PUBLIC
from chandlery.controller.planes.kubernetes import objects
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec
from chandlery.controller.planes.kubernetes.live_objects import LiveObjects, is_condition_true

_POOLER_LABEL = "cnpg.io/poolerName"
_POOLER_RESOURCES = {"cpu": "100m", "memory": "128Mi"}
_POOLER_TYPES = {POOLED: "rw", POOLED_READ_ONLY: "ro"}


def _enabled_endpoints(instance: InstanceSpec) -> list[str]:
    if not instance.is_serving:
        return []
    parameters = instance.configuration.parameters
    return [item.name for item in BLUEPRINT.endpoints if not item.missing_parameters(parameters)]


def _pooler_name(instance: InstanceSpec, endpoint: str) -> str:
    return f"{instance.name}-pool-{_POOLER_TYPES[endpoint]}"


def build_manifests(instance: InstanceSpec) -> list[Json]:
    manifests = []
    for endpoint in _enabled_endpoints(instance):
        if endpoint == GATEWAY:
            manifests += _build_tls_routes(instance)
        else:
            manifests.append(_build_service(instance, endpoint))
        if endpoint in _POOLER_TYPES:
            manifests.append(_build_pooler(instance, endpoint))
    return manifests


def _build_service(instance: InstanceSpec, endpoint: str) -> Json:
    role = "replica" if endpoint == READ_ONLY and instance.member_count > 1 else "primary"
    selector, extra = {names.CLUSTER_LABEL: instance.name, "cnpg.io/instanceRole": role}, {}
    if endpoint in _POOLER_TYPES:
        selector = {_POOLER_LABEL: _pooler_name(instance, endpoint)}
    if endpoint == PUBLIC:
        ranges = get_path(instance.configuration.parameters, "expose.allowedCIDRs") or []
        extra = {"type": "LoadBalancer", "loadBalancerSourceRanges": ranges}
    name, ports = f"{instance.name_prefix}-{endpoint}", {names.PORT: names.PORT}
    return objects.build_service(instance, name, selector, ports, **extra)


def _build_pooler(instance: InstanceSpec, endpoint: str) -> Json:
    pooler = instance.configuration.parameters["pooler"]
    resources = {"requests": _POOLER_RESOURCES, "limits": _POOLER_RESOURCES}
    spec = {
        "cluster": {"name": instance.name},
        "type": _POOLER_TYPES[endpoint] if instance.member_count > 1 else "rw",
        "instances": 0 if instance.configuration.hibernated else pooler.get("instances", 1),
        "pgbouncer": {
            "poolMode": pooler.get("mode", "transaction"),
            "parameters": {"client_tls_sslmode": "require", "max_client_conn": "900"},
        },
        "template": {
            "metadata": {"labels": instance.labels},
            "spec": {"containers": [{"name": "pgbouncer", "resources": resources}]},
        },
    }
    return instance.build_manifest(names.POOLER, _pooler_name(instance, endpoint), spec=spec)


def _gateway_address(instance: InstanceSpec) -> Address | None:
    if not ((gateway := instance.engine.plan.exposure.gateway) and instance.plane_settings.gateway):
        return None
    host = f"kdc-managed-{digest(instance.engine.id.uid, 16)}.{gateway.dns_suffix}"
    return Address(host=host, port=gateway.port)


def _build_tls_routes(instance: InstanceSpec) -> list[Json]:
    address, gateway = _gateway_address(instance), instance.engine.plan.exposure.gateway
    if not (address and gateway and instance.plane_settings.gateway):
        return []
    parent = instance.plane_settings.gateway.to_json() | {"sectionName": gateway.listener}
    backend = {"name": f"{instance.name_prefix}-{READ_WRITE}", "port": names.PORT}
    spec = {
        "parentRefs": [parent],
        "hostnames": [address.host],
        "rules": [{"backendRefs": [backend]}],
    }
    return [instance.build_manifest(names.TLS_ROUTE, instance.name_prefix, spec=spec)]


def get_addresses(instance: InstanceSpec, live: LiveObjects) -> dict[str, Address | None]:
    """Returns each enabled endpoint's address, or None for one that has none yet."""
    return {name: _get_address(instance, live, name) for name in _enabled_endpoints(instance)}


def _get_address(instance: InstanceSpec, live: LiveObjects, endpoint: str) -> Address | None:
    if endpoint == GATEWAY:
        return _gateway_address(instance)
    service = f"{instance.name_prefix}-{endpoint}"
    if endpoint != PUBLIC:
        return instance.service_address(service, names.PORT)
    ingress = get_path(live.get(SERVICE, service), "status.loadBalancer.ingress")
    hosts = [entry.get("hostname") or entry.get("ip") for entry in ingress or []]
    return Address(host=hosts[0], port=names.PORT) if hosts and hosts[0] else None


def check_ready(instance: InstanceSpec, live: LiveObjects) -> str:
    for endpoint, address in get_addresses(instance, live).items():
        if address is None:
            return f"Waiting for the {endpoint} endpoint's address."
        if endpoint in _POOLER_TYPES:
            pods = live.pods({_POOLER_LABEL: _pooler_name(instance, endpoint)})
            if not any(is_condition_true(pod, "Ready") for pod in pods):
                return "Waiting for PgBouncer."
        if endpoint == GATEWAY:
            route = live.get(names.TLS_ROUTE, instance.name_prefix)
            parents = get_path(route, "status.parents") or []
            if not any(is_condition_true({"status": parent}, "Accepted") for parent in parents):
                return "Waiting for the gateway to accept its route."
    return ""
