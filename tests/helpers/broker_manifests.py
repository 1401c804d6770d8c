"""Builds brokers and their catalogs as the controller would store them, to fill the mirror with."""

import json
from datetime import timedelta

from chandlery.contract.kinds.broker import Broker
from chandlery.contract.meta import utc_now
from chandlery.controller.brokers.catalog_parser import parse_catalog
from tests.helpers import catalog
from tests.helpers.broker import CREATE_SCHEMA


def _manifest(kind, name, namespace, spec, **status):
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    manifest = {"apiVersion": "chandlery.internal/v1alpha1", "kind": kind, "metadata": metadata}
    return catalog.stored(manifest | {"spec": spec}, **status)


def broker(name, namespace="", reason="Listed", message="", services=0, **spec):
    ready = {"type": "Ready", "status": str(reason == "Listed"), "observedGeneration": 1}
    login = {"basic": {"secretRef": {"name": f"{name}-login"}}}
    return _manifest(
        "ServiceBroker" if namespace else "ClusterServiceBroker",
        name,
        namespace,
        {"url": f"https://{name}.example/osb", "authInfo": login} | spec,
        conditions=[ready | {"reason": reason, "message": message}],
        lastListedAt=(utc_now() - timedelta(hours=3)).isoformat(),
        nextListAt=(utc_now() + timedelta(hours=21, minutes=30)).isoformat(),
        services=services,
        plans=2,
    )


def catalog_manifests(
    manifest, offering="mailbox", plans=("small", "large"), removed=(), schema=CREATE_SCHEMA
):
    """Returns the manifests of the broker's one class, followed by its plans."""
    schemas = {"service_instance": {"create": {"parameters": schema}}}
    entries = [
        {"id": f"{plan}-id", "name": plan, "description": f"A {plan} one.", "schemas": schemas}
        for plan in plans
    ]
    service = {"id": "1", "name": offering, "description": "Messages, kept until they are read."}
    body = json.dumps({"services": [service | {"bindable": True, "plans": entries}]})
    owner = Broker.parse(manifest)
    listing, prefix = parse_catalog(owner, body.encode()), "" if owner.namespace else "Cluster"
    return [
        _manifest(
            f"{prefix}Broker{kind}",
            name,
            owner.namespace,
            spec.to_json(),
            removedFromBrokerCatalog=spec.external_name in removed,
        )
        for kind, specs in (("Class", listing.classes), ("Plan", listing.plans))
        for name, spec in specs.items()
    ]


def preset(name, plan, **spec):
    return _manifest("BrokerPreset", name, "", {"planRef": {"name": plan}} | spec)
