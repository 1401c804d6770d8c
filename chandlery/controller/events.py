"""Kubernetes events: things that happen to a service and leave no condition behind."""

from contextlib import suppress

from chandlery.adapters.kube.builtin import EVENT, manifest_of
from chandlery.adapters.kube.errors import KubeError
from chandlery.contract.kinds import ManagedService
from chandlery.contract.meta import Json, utc_now
from chandlery.contract.names import MANAGER, Label, derived_name
from chandlery.contract.reasons import Reason
from chandlery.controller.context import Context


def announce(
    context: Context,
    service: ManagedService,
    reason: Reason,
    message: str,
    occasion: str,
    *,
    warning: bool = False,
) -> None:
    """A repeat for the same occasion meets the first. Failing to tell must hold nothing up."""
    name = derived_name(service.name, f"{service.uid}/{reason}/{occasion}")
    metadata = {"name": name, "namespace": service.namespace, "labels": {Label.MANAGED_BY: MANAGER}}
    about = {
        "apiVersion": service.API.api_version,
        "kind": service.API.kind,
        "namespace": service.namespace,
        "name": service.name,
        "uid": service.uid,
    }
    _create(context, metadata, about, reason, message, warning)


def announce_project_deleted(context: Context, service: ManagedService) -> None:
    """A namespace that is going takes no events. Those about a namespace live in `default`."""
    metadata = {"name": derived_name(service.name, service.uid), "namespace": "default"}
    about = {"apiVersion": "v1", "kind": "Namespace", "name": service.namespace}
    message = f"The service {service.name} was removed with its project, with no final backup."
    _create(context, metadata, about, Reason.PROJECT_DELETED, message, warning=False)


def _create(
    context: Context, metadata: Json, about: Json, reason: Reason, message: str, warning: bool
) -> None:
    now = f"{utc_now():%Y-%m-%dT%H:%M:%SZ}"
    event = manifest_of(
        EVENT,
        metadata,
        involvedObject=about,
        type="Warning" if warning else "Normal",
        reason=reason,
        message=message,
        source={"component": MANAGER},
        firstTimestamp=now,
        lastTimestamp=now,
        count=1,
    )
    with suppress(KubeError):
        context.store.cluster.create(event)
