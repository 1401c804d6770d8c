"""The shipped catalog as typed objects, and services as the controller would leave them."""

from itertools import count
from uuid import uuid4

from cli.stack.install import manifests as shipped
from contract.kinds import ManagedService, ManagedServicePlan
from contract.kinds.service_status import Pins, ServiceCondition, ServicePhase
from contract.rules.acceptance import resolve
from runtime.families.postgresql.blueprint import BLUEPRINT
from tests.support import manifests

_CATALOG = list(shipped("catalog"))
_versions = count(1)


def stored(manifest, **status):
    """As the API server would return it."""
    metadata = {
        "uid": str(uuid4()),
        "resourceVersion": str(next(_versions)),
        "generation": 1,
        "creationTimestamp": "2026-01-05T12:00:00Z",
    }
    return (
        manifest
        | {"metadata": metadata | manifest["metadata"]}
        | ({"status": status} if status else {})
    )


def of_kind(kind):
    return [each for each in _CATALOG if each["kind"] == kind]


def plan(name="postgresql-production"):
    [found] = [each for each in of_kind("ManagedServicePlan") if each["metadata"]["name"] == name]
    return ManagedServicePlan.parse(found)


def running(name="orders", plan_name="postgresql-production", namespace="acme-shop"):
    service = ManagedService.parse(stored(manifests.service(name, plan_name, namespace)))
    status, spec = service.status, plan(plan_name).spec
    status.phase = ServicePhase.READY
    status.pins = Pins(family="postgresql", class_revision="1", plan=spec)
    status.effective_configuration = resolve(service.spec, spec, BLUEPRINT)
    status.topology.instances = status.effective_configuration.instances
    for each in (
        ServiceCondition.READY,
        ServiceCondition.ENGINE_READY,
        ServiceCondition.CONNECTIVITY_READY,
    ):
        service.report(each, True, "Ready", "Serving.")
    return service


def whole(resource):
    return resource.manifest() | {"status": resource.status.to_json()}
