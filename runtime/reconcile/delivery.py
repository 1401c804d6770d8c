"""Secrets in a project. Each is labelled with what it is for, and no other is ever touched."""

from collections.abc import Mapping
from contextlib import suppress

from adapters.kube.builtin import SECRET, labels_of, opaque_secret
from adapters.kube.errors import NotFound
from contract.errors import refusal
from contract.kinds import ManagedService
from contract.meta import Json
from contract.names import Label
from contract.reasons import Reason
from runtime.context import Context
from runtime.reconcile.engine_secret import labels_for


def write(
    context: Context,
    service: ManagedService,
    name: str,
    holder_uid: str,
    values: Mapping[str, str | bytes],
    more_metadata: Json,
) -> None:
    cluster = context.store.cluster
    labels = labels_for(service) | {Label.BINDING_UID: holder_uid}
    metadata = {"name": name, "namespace": service.namespace, "labels": labels} | more_metadata
    wanted, existing = (
        opaque_secret(metadata, values),
        cluster.find(SECRET, name, service.namespace),
    )
    if existing is None:
        cluster.create(wanted)
    elif labels_of(existing).get(Label.BINDING_UID) != holder_uid:
        raise refusal(
            Reason.SECRET_CONFLICT, f"The Secret {name} exists, and holds something else."
        )
    elif existing.get("data", {}) != wanted["data"]:
        cluster.replace(wanted | {"metadata": existing["metadata"] | metadata})


def withdraw(context: Context, namespace: str, name: str, holder_uid: str) -> None:
    existing = context.store.cluster.find(SECRET, name, namespace)
    if existing and labels_of(existing).get(Label.BINDING_UID) == holder_uid:
        with suppress(NotFound):
            context.store.cluster.delete(SECRET, name, namespace, existing["metadata"]["uid"])
