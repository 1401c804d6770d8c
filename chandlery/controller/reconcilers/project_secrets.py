"""Writes Secrets into a project, labelled with their owner's UID, and touches no others."""

from collections.abc import Mapping

from chandlery.adapters.kube.builtin import SECRET, get_labels, opaque_secret
from chandlery.contract.errors import refusal
from chandlery.contract.kinds import ManagedService
from chandlery.contract.meta import Json
from chandlery.contract.names import Label
from chandlery.contract.reasons import Reason
from chandlery.controller.context import ControllerContext
from chandlery.controller.engine_secret import service_labels


def write(
    context: ControllerContext,
    service: ManagedService,
    name: str,
    owner_uid: str,
    values: Mapping[str, str | bytes],
    extra_metadata: Json,
) -> Json:
    """Creates or updates the Secret, and returns it as stored."""
    cluster = context.store.cluster
    labels = service_labels(service) | {Label.BINDING_UID: owner_uid}
    metadata = {"name": name, "namespace": service.namespace, "labels": labels} | extra_metadata
    wanted = opaque_secret(metadata, values)
    existing = cluster.find(SECRET, name, service.namespace)
    if existing is None:
        return cluster.create(wanted)
    if get_labels(existing).get(Label.BINDING_UID) != owner_uid:
        raise refusal(
            Reason.SECRET_CONFLICT, f"The Secret {name} exists, and holds something else."
        )
    if existing.get("data", {}) != wanted["data"]:
        return cluster.replace(wanted | {"metadata": existing["metadata"] | metadata})
    return existing


def find(context: ControllerContext, namespace: str, name: str, owner_uid: str) -> Json | None:
    secret = context.store.cluster.find(SECRET, name, namespace)
    return secret if secret and get_labels(secret).get(Label.BINDING_UID) == owner_uid else None


def delete(context: ControllerContext, namespace: str, name: str, owner_uid: str) -> None:
    if existing := find(context, namespace, name, owner_uid):
        context.store.delete_if_exists(SECRET, name, namespace, existing["metadata"]["uid"])
