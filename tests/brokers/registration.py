"""Registers a test broker on the shared stack, and builds services that order from it."""

import base64
import json
from contextlib import contextmanager

from tests.helpers import manifests
from tests.helpers.broker import PROJECT_HOST, PROVIDER_HOST, Broker, manifests_of, offering

DEPROVISION, ABANDON = "chandlery.internal/deprovision", "chandlery.internal/abandon"
OWN_BROKERS = "chandlery.internal/own-brokers"


class RegisteredBroker:
    def __init__(self, broker, manifest, by):
        self.broker, self.manifest, self.by = broker, manifest, by
        self.name, self.offering = manifest["metadata"]["name"], broker.offerings[0].name
        self.namespace = manifest["metadata"].get("namespace")
        self.made = []

    def relist(self, reason="Listed", **spec):
        requests = self.by.find(self.manifest)["spec"]["relistRequests"] + 1
        self.by.patch(self.manifest, {"spec": {"relistRequests": requests, **spec}})
        return self.by.until(
            self.manifest, lambda stored: current_reason(stored, "Ready") == reason
        )

    def plans(self):
        """Returns the broker's plans by external name."""
        kind = "brokerplans" if self.namespace else "clusterbrokerplans"
        plans = self.by.items(kind, f"--namespace={self.namespace or ''}")
        matching = (plan for plan in plans if plan["spec"]["brokerRef"]["name"] == self.name)
        return {plan["spec"]["externalName"]: plan for plan in matching}

    def service(self, plan="small", namespace=None, annotations=None, **spec):
        kind = "BrokerClass" if self.namespace else "ClusterBrokerClass"
        self.made.append(
            {
                "apiVersion": "services.kube-dc.com/v1alpha1",
                "kind": "ManagedService",
                "metadata": {
                    "name": manifests.unique("queue"),
                    "namespace": namespace or self.namespace or "acme-shop",
                    "annotations": annotations or {},
                },
                "spec": {
                    "classRef": {"kind": kind, "name": self.offering},
                    "planRef": {"name": plan},
                    "deletionPolicy": "Delete",
                    "parameters": {"region": "eu"},
                    **spec,
                },
            }
        )
        return self.made[-1]

    def instance(self, stored):
        return self.broker.instances[stored["status"]["brokered"]["id"]]

    def withdraw(self, admin):
        self.broker.reset()
        for service in self.made:
            admin.destroy(service)
        if admin.find(self.manifest):
            admin.until(self.manifest, lambda stored: stored["status"]["services"] == 0)
            self.by("delete", "-f", "-", body=self.manifest)


def current_reason(stored, type_):
    """Returns the condition's reason, or None until it has observed the current generation."""
    condition = manifests.condition(stored, type_)
    observed = condition.get("observedGeneration") == stored["metadata"]["generation"]
    return condition["reason"] if observed else None


def message(stored, type_="Ready"):
    return manifests.condition(stored, type_).get("message", "")


def create_binding(tenant, service, **spec):
    manifest = manifests.binding(service, "default")
    manifest["spec"] |= spec
    binding = tenant.until_reason(tenant.create(manifest), "Ready", "CredentialDelivered")
    return binding, tenant.secret(binding["metadata"]["name"], binding["metadata"]["namespace"])


def originating_identity(request):
    platform, encoded = request.headers["X-Broker-Api-Originating-Identity"].split()
    return platform, json.loads(base64.b64decode(encoded))["username"]


@contextmanager
def registered(by, admin, namespace=None):
    with Broker(PROJECT_HOST if namespace else PROVIDER_HOST) as broker:
        broker.offerings = [offering(manifests.unique("queue"))]
        secret, manifest = manifests_of(broker, manifests.unique("relay"), namespace)
        by.create(secret)
        by.until_reason(by.create(manifest), "Ready", "Listed")
        registration = RegisteredBroker(broker, manifest, by)
        yield registration
        registration.withdraw(admin)
