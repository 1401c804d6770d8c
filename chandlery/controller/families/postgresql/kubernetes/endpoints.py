"""What tenants connect to. Its names stay when a restore in place brings another Cluster."""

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


def _enabled_endpoints(site: InstanceSpec) -> list[str]:
    on = [
        each.name
        for each in BLUEPRINT.endpoints
        if not each.missing_parameters(site.configuration.parameters)
    ]
    return on if site.is_serving else []


def _pooler_name(site: InstanceSpec, endpoint: str) -> str:
    return f"{site.name}-pool-{_POOLER_TYPES[endpoint]}"


def build_manifests(site: InstanceSpec) -> list[Json]:
    made = []
    for endpoint in _enabled_endpoints(site):
        if endpoint == GATEWAY:
            made += _build_tls_routes(site)
        else:
            made.append(_build_service(site, endpoint))
        if endpoint in _POOLER_TYPES:
            made.append(_build_pooler(site, endpoint))
    return made


def _build_service(site: InstanceSpec, endpoint: str) -> Json:
    role = "replica" if endpoint == READ_ONLY and site.member_count > 1 else "primary"
    selector, more = {names.CLUSTER_LABEL: site.name, "cnpg.io/instanceRole": role}, {}
    if endpoint in _POOLER_TYPES:
        selector = {_POOLER_LABEL: _pooler_name(site, endpoint)}
    if endpoint == PUBLIC:
        ranges = get_path(site.configuration.parameters, "expose.allowedCIDRs") or []
        more = {"type": "LoadBalancer", "loadBalancerSourceRanges": ranges}
    ports = {names.PORT: names.PORT}
    return objects.build_service(site, f"{site.name_prefix}-{endpoint}", selector, ports, **more)


def _build_pooler(site: InstanceSpec, endpoint: str) -> Json:
    asked = site.configuration.parameters["pooler"]
    resources = {"requests": _POOLER_RESOURCES, "limits": _POOLER_RESOURCES}
    spec = {
        "cluster": {"name": site.name},
        "type": _POOLER_TYPES[endpoint] if site.member_count > 1 else "rw",
        "instances": 0 if site.configuration.hibernated else asked.get("instances", 1),
        "pgbouncer": {
            "poolMode": asked.get("mode", "transaction"),
            "parameters": {"client_tls_sslmode": "require", "max_client_conn": "900"},
        },
        "template": {
            "metadata": {"labels": site.labels},
            "spec": {"containers": [{"name": "pgbouncer", "resources": resources}]},
        },
    }
    return site.build_manifest(names.POOLER, _pooler_name(site, endpoint), spec=spec)


def _gateway_address(site: InstanceSpec) -> Address | None:
    if not ((offered := site.engine.plan.exposure.gateway) and site.plane_settings.gateway):
        return None
    host = f"kdc-managed-{digest(site.engine.id.uid, 16)}.{offered.dns_suffix}"
    return Address(host=host, port=offered.port)


def _build_tls_routes(site: InstanceSpec) -> list[Json]:
    address, offered = _gateway_address(site), site.engine.plan.exposure.gateway
    if not (address and offered and site.plane_settings.gateway):
        return []
    spec = {
        "parentRefs": [site.plane_settings.gateway.to_json() | {"sectionName": offered.listener}],
        "hostnames": [address.host],
        "rules": [
            {"backendRefs": [{"name": f"{site.name_prefix}-{READ_WRITE}", "port": names.PORT}]}
        ],
    }
    return [site.build_manifest(names.TLS_ROUTE, site.name_prefix, spec=spec)]


def get_addresses(site: InstanceSpec, live: LiveObjects) -> dict[str, Address | None]:
    """None for an endpoint that has yet to get its address."""
    return {each: _get_address(site, live, each) for each in _enabled_endpoints(site)}


def _get_address(site: InstanceSpec, live: LiveObjects, endpoint: str) -> Address | None:
    if endpoint == GATEWAY:
        return _gateway_address(site)
    if endpoint != PUBLIC:
        return Address(host=site.service_host(f"{site.name_prefix}-{endpoint}"), port=names.PORT)
    given = get_path(
        live.get(SERVICE, f"{site.name_prefix}-{PUBLIC}"), "status.loadBalancer.ingress"
    )
    hosts = [each.get("hostname") or each.get("ip") for each in given or []]
    return Address(host=hosts[0], port=names.PORT) if hosts and hosts[0] else None


def check_ready(site: InstanceSpec, live: LiveObjects) -> str:
    for endpoint, address in get_addresses(site, live).items():
        if address is None:
            return f"Waiting for the {endpoint} endpoint's address."
        if endpoint in _POOLER_TYPES:
            pods = live.pods({_POOLER_LABEL: _pooler_name(site, endpoint)})
            if not any(is_condition_true(each, "Ready") for each in pods):
                return "Waiting for PgBouncer."
        if endpoint == GATEWAY:
            parents = get_path(live.get(names.TLS_ROUTE, site.name_prefix), "status.parents") or []
            if not any(is_condition_true({"status": each}, "Accepted") for each in parents):
                return "Waiting for the gateway to accept its route."
    return ""
