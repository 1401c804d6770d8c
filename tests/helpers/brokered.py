"""Builds a brokered service with the status that the controller would give it."""

from chandlery.contract.kinds import ClusterBrokerClass, ClusterBrokerPlan, ManagedService
from chandlery.contract.kinds.brokered import BrokeredConfiguration, BrokeredInstance
from chandlery.contract.rules.brokers.broker_catalog import build_entry_ref
from chandlery.controller.brokers import conditions
from tests.helpers import catalog, manifests


def service(name, owner, offering, plan, *_):
    """Builds a service from the manifests of its broker, class and plan."""
    spec = {
        "classRef": {"kind": offering["kind"], "name": offering["spec"]["externalName"]},
        "planRef": {"name": plan["spec"]["externalName"]},
        "deletionPolicy": "Delete",
        "parameters": {"region": "eu", "routes": [{"to": "billing"}]},
    }
    managed = ManagedService.parse(catalog.stored(manifests.service(name) | {"spec": spec}))
    managed.status.brokered = BrokeredInstance(
        id="0b0f6c5e-54a3-4c1b-9d0e-6f1c2f5a7a11",
        exists=True,
        broker=owner["metadata"]["name"],
        broker_uid=owner["metadata"]["uid"],
        class_=build_entry_ref(ClusterBrokerClass.parse(offering)),
        terms=BrokeredConfiguration(
            plan=build_entry_ref(ClusterBrokerPlan.parse(plan)),
            plan_ref=spec["planRef"]["name"],
            parameters=spec["parameters"],
        ),
        dashboard_url="https://mailbox.example/0b0f6c5e",
    )
    conditions.update_service_status(managed, managed.status.brokered)
    return managed
