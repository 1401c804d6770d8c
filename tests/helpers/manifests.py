"""Builds manifests as a tenant would write them."""

from datetime import UTC, datetime, timedelta
from uuid import uuid4

API = "services.kube-dc.com/v1alpha1"
OWN_API = "chandlery.internal/v1alpha1"
APPROVED = "services.kube-dc.com/approved"
CANCEL = "services.kube-dc.com/cancel"
CONFIRM_DELETE = "services.kube-dc.com/confirm-delete"
REQUESTED_BY = "chandlery.internal/requested-by"
DECIDED_BY = "chandlery.internal/decided-by"
REJECTED = "chandlery.internal/rejected"
NOTE = "chandlery.internal/decision-note"
WINDOW = "chandlery.internal/window"
CANCELLED_BY = "chandlery.internal/cancelled-by"
CLEAR_FROZEN = "chandlery.internal/clear-frozen"
REASON = "chandlery.internal/reason"
# What every delivered Secret has for servicebinding.io, beside its family's own keys.
WELL_KNOWN_KEYS = {"type", "provider", "certificates"}
# Accepted, but never placed: a service without the cost of an engine.
UNPLACEABLE = {"mode": "ProviderShared", "dataPlaneRef": {"name": "nowhere"}}


def unique(stem):
    return f"{stem}-{uuid4().hex[:6]}"


def _object(kind, name, namespace, spec):
    metadata = {"name": name, "namespace": namespace}
    return {"apiVersion": API, "kind": kind, "metadata": metadata, "spec": spec}


def service(name, plan="postgresql-development", namespace="acme-shop", **spec):
    base = {
        "classRef": {"name": "postgresql"},
        "planRef": {"name": plan},
        "connectivity": {"classRef": {"name": "tenant-native"}},
        "placement": {"mode": "ProviderShared"},
    }
    return _object("ManagedService", name, namespace, base | spec)


def operation(stored_service, type_, annotations=None, **spec):
    metadata, name = stored_service["metadata"], unique(type_.lower())
    base = {
        "serviceRef": {"name": metadata["name"]},
        "serviceUID": metadata["uid"],
        "type": type_,
        "idempotencyKey": name,
    }
    manifest = _object("ServiceOperation", name, metadata["namespace"], base | spec)
    manifest["metadata"]["annotations"] = annotations or {}
    return manifest


def scale(stored_service, instances, annotations=None, **spec):
    return operation(
        stored_service, "Scale", annotations, parameters={"instances": instances}, **spec
    )


def binding(stored_service, role="owner", name=None, **spec):
    metadata = stored_service["metadata"]
    base = {"serviceRef": {"name": metadata["name"]}, "role": role}
    return _object("ServiceBinding", name or unique(role), metadata["namespace"], base | spec)


def _service_ref(stored_service):
    metadata = stored_service["metadata"]
    return {"serviceRef": {"name": metadata["name"]}, "serviceUID": metadata["uid"]}


def user(stored_service, username, access="ReadOnly", name=None):
    spec = _service_ref(stored_service) | {"username": username, "access": access}
    manifest = _object(
        "ServiceUser", name or unique("user"), stored_service["metadata"]["namespace"], spec
    )
    return manifest | {"apiVersion": OWN_API}


def policy(stored_service, name=None, **spec):
    namespace = stored_service["metadata"]["namespace"]
    return _object(
        "ServiceCredentialPolicy",
        name or unique("policy"),
        namespace,
        _service_ref(stored_service) | spec,
    )


def condition(stored, type_):
    matches = [c for c in stored.get("status", {}).get("conditions", []) if c["type"] == type_]
    return matches[0] if matches else {}


def distant_window():
    return {
        "day": f"{datetime.now(UTC) + timedelta(days=3):%a}",
        "startHour": 3,
        "durationMinutes": 60,
    }
