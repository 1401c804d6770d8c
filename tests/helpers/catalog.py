"""The shipped catalog as typed objects, and services as the controller would leave them."""

from copy import deepcopy
from functools import cache
from itertools import count
from uuid import uuid4

from chandlery.adapters.kustomize import render_catalog
from chandlery.adapters.package_data import EMBEDDED_CLUSTER, SHIPPED_CATALOG_DIR
from chandlery.contract.kinds import (
    ManagedService,
    ManagedServiceClass,
    ManagedServicePlan,
    ServiceDataPlane,
)
from chandlery.contract.kinds.service_status import ServiceCondition, ServicePhase
from chandlery.contract.rules.placement import CatalogSnapshot, Reservations, admit
from chandlery.contract.rules.service_specs import to_effective_configuration
from chandlery.controller.families.registry import FAMILIES
from tests.helpers import manifests

_versions = count(1)
_SERIES = {"valkey": "9.1", "mysql": "8.4", "mariadb": "11.8", "clickhouse": "25.8"}


def bundles():
    others = [
        {"family": family, "ready": True, "lines": [_SERIES[family]]}
        | dict(zip(("mostMembers", "beyond"), server.max_members or (), strict=False))
        for family in _SERIES
        if (server := FAMILIES[family].server)
    ]
    return [{"family": "postgresql", "ready": True, "lines": ["16", "17", "18"]}, *others]


def _status_of(manifest):
    if manifest["kind"] == "ManagedServiceClass":
        return {
            "conditions": [{"type": "Verified", "status": "True", "reason": "Verified"}],
            "blueprint": FAMILIES[manifest["spec"]["family"]].local_blueprint.to_json(),
        }
    return {"ready": True, "bundles": bundles()} if manifest["kind"] == "ServiceDataPlane" else {}


@cache
def _shipped():
    return render_catalog(SHIPPED_CATALOG_DIR, EMBEDDED_CLUSTER)


def merged(base, changes):
    """Applies `changes` as a JSON merge patch, in which None removes a key."""
    result = deepcopy(base)
    for key, value in changes.items():
        if value is None:
            result.pop(key, None)
        else:
            result[key] = merged(result.get(key) or {}, value) if isinstance(value, dict) else value
    return result


def stored(manifest, **status):
    """Adds the metadata that the API server would, and the given status."""
    overrides = {
        key: value for key, value in manifest["metadata"].items() if key != "resourceVersion"
    }
    metadata = {
        "uid": str(uuid4()),
        "resourceVersion": str(next(_versions)),
        "generation": 1,
        "creationTimestamp": "2026-01-05T12:00:00Z",
    }
    return manifest | {"metadata": metadata | overrides} | ({"status": status} if status else {})


def shipped_manifests(kind):
    """Returns the shipped objects of a kind, with the status that the controller gives them."""
    return [
        stored(deepcopy(manifest), **_status_of(manifest))
        for manifest in _shipped()
        if manifest["kind"] == kind
    ]


def plan_manifest(base="postgresql-production", name=None, **spec):
    [shipped] = [manifest for manifest in _shipped() if manifest["metadata"]["name"] == base]
    return merged(shipped, {"metadata": {"name": name or base}, "spec": spec})


def plan(name="postgresql-production", **spec):
    return ManagedServicePlan.parse(plan_manifest(name, **spec))


def revision(name="postgresql-production"):
    return plan(name).spec.revision


def plane_manifest(**changes):
    return stored(merged(shipped_manifests("ServiceDataPlane")[0], changes))


def snapshot(*plans, plane=None):
    return CatalogSnapshot(
        classes={
            manifest["metadata"]["name"]: ManagedServiceClass.parse(manifest)
            for manifest in shipped_manifests("ManagedServiceClass")
        },
        plans={
            entry.name: entry
            for entry in (
                *map(ManagedServicePlan.parse, shipped_manifests("ManagedServicePlan")),
                *plans,
            )
        },
        connectivity=frozenset({"tenant-native"}),
        planes=[ServiceDataPlane.parse(plane_manifest(**(plane or {})))],
    )


def running_service(
    name="orders", plan_name="postgresql-production", namespace="acme-shop", within=None, **spec
):
    service = ManagedService.parse(stored(manifests.service(name, plan_name, namespace, **spec)))
    status, admission = (
        service.status,
        admit(service.spec, namespace, within or snapshot(), Reservations()),
    )
    status.phase, status.pins, status.data_plane = (
        ServicePhase.READY,
        admission.pins,
        admission.plane.name,
    )
    status.resolved_spec, status.effective_configuration = (
        admission.resolved,
        to_effective_configuration(admission.resolved),
    )
    status.topology.instances = admission.resolved.instances
    for condition in (
        ServiceCondition.READY,
        ServiceCondition.ENGINE_READY,
        ServiceCondition.CONNECTIVITY_READY,
    ):
        service.set_condition(condition, True, "Ready", "Serving.")
    return service


def to_manifest(resource):
    return stored(resource.manifest()) | {"status": resource.status.to_json()}
