"""Secrets in a project. Each is labelled with what it is for, and no other is ever touched."""

from collections.abc import Mapping
from contextlib import suppress

from chandlery.adapters.kube.builtin import SECRET, labels_of, opaque_secret
from chandlery.adapters.kube.errors import NotFound
from chandlery.contract.errors import refusal
from chandlery.contract.kinds import ManagedService
from chandlery.contract.meta import Json
from chandlery.contract.names import Label
from chandlery.contract.reasons import Reason
from chandlery.controller.context import Context
from chandlery.controller.reconcilers.engine_secret import labels_for


def write(
    context: Context,
    service: ManagedService,
    name: str,
    holder_uid: str,
    values: Mapping[str, str | bytes],
    more_metadata: Json,
) -> Json:
    """Returns the Secret as it is stored."""
    cluster = context.store.cluster
    labels = labels_for(service) | {Label.BINDING_UID: holder_uid}
    metadata = {"name": name, "namespace": service.namespace, "labels": labels} | more_metadata
    wanted, existing = (
        opaque_secret(metadata, values),
        cluster.find(SECRET, name, service.namespace),
    )
    if existing is None:
        return cluster.create(wanted)
    if labels_of(existing).get(Label.BINDING_UID) != holder_uid:
        raise refusal(
            Reason.SECRET_CONFLICT, f"The Secret {name} exists, and holds something else."
        )
    if existing.get("data", {}) != wanted["data"]:
        return cluster.replace(wanted | {"metadata": existing["metadata"] | metadata})
    return existing


def find(context: Context, namespace: str, name: str, holder_uid: str) -> Json | None:
    secret = context.store.cluster.find(SECRET, name, namespace)
    return secret if secret and labels_of(secret).get(Label.BINDING_UID) == holder_uid else None


def withdraw(context: Context, namespace: str, name: str, holder_uid: str) -> None:
    if existing := find(context, namespace, name, holder_uid):
        with suppress(NotFound):
            context.store.cluster.delete(SECRET, name, namespace, existing["metadata"]["uid"])
