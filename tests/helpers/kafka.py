"""Builds the example production cluster's Kafka catalog entries, and a ready Kafka service."""

from functools import cache

from chandlery.adapters.kustomize import render_catalog
from chandlery.adapters.package_data import PRODUCTION_CLUSTER, SHIPPED_CATALOG_DIR
from chandlery.contract.kinds import ManagedServiceClass, ManagedServicePlan, ServiceDataPlane
from chandlery.contract.kinds.service_status import Member
from chandlery.contract.rules.placement import CatalogSnapshot
from chandlery.controller.families.kafka.blueprint import BLUEPRINT
from tests.helpers import catalog, fleet


@cache
def objects():
    """Returns Kafka's class, data plane and plans, in that order."""
    shipped = {
        (manifest["kind"], manifest["metadata"]["name"]): manifest
        for manifest in render_catalog(SHIPPED_CATALOG_DIR, PRODUCTION_CLUSTER)
    }
    verified = [{"type": "Verified", "status": "True", "reason": "Verified"}]
    bundles = [{"family": "kafka", "ready": True, "lines": ["4.2", "4.3"]}]
    return [
        catalog.stored(
            shipped["ManagedServiceClass", "kafka"],
            conditions=verified,
            blueprint=BLUEPRINT.to_json(),
        ),
        catalog.stored(shipped["ServiceDataPlane", "kubernetes"], ready=True, bundles=bundles),
        *(
            catalog.stored(shipped["ManagedServicePlan", f"kafka-{tier}"])
            for tier in ("development", "production")
        ),
    ]


def snapshot():
    service_class, plane, *plans = objects()
    return CatalogSnapshot(
        {"kafka": ManagedServiceClass.parse(service_class)},
        {plan.name: plan for plan in map(ManagedServicePlan.parse, plans)},
        frozenset({"tenant-native"}),
        [ServiceDataPlane.parse(plane)],
    )


def service(**spec):
    managed = fleet.service(
        "events",
        plan_name="kafka-production",
        within=snapshot(),
        classRef={"name": "kafka"},
        **spec,
    )
    status = managed.status
    status.last_backup = status.last_proven = None
    status.credentials[0].role, status.credentials[0].username = "admin", "events-user-admin"
    status.endpoints[0].name = "bootstrap"
    status.topology.members = [
        Member(name=f"events-{role}-{number}", role=role, ready=True, state="serving")
        for role in ("broker", "controller")
        for number in range(3)
    ]
    return managed
