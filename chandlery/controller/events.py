"""Kubernetes events: things that happen to a service and leave no condition behind."""

from contextlib import suppress

from chandlery.adapters.kube.builtin import EVENT, make_manifest
from chandlery.adapters.kube.errors import KubeError
from chandlery.contract.kinds import ManagedService
from chandlery.contract.meta import Json, utc_now
from chandlery.contract.names import MANAGER, Label, derived_name
from chandlery.contract.reasons import Reason
from chandlery.controller.context import ControllerContext


def emit_event(
    context: ControllerContext,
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
    _create_event(context, metadata, about, reason, message, warning)


def emit_project_deleted_event(context: ControllerContext, service: ManagedService) -> None:
    """A namespace that is going takes no events. Those about a namespace live in `default`."""
    metadata = {"name": derived_name(service.name, service.uid), "namespace": "default"}
    about = {"apiVersion": "v1", "kind": "Namespace", "name": service.namespace}
    message = f"The service {service.name} was removed with its project, with no final backup."
    _create_event(context, metadata, about, Reason.PROJECT_DELETED, message, warning=False)


def _create_event(
    context: ControllerContext,
    metadata: Json,
    about: Json,
    reason: Reason,
    message: str,
    warning: bool,
) -> None:
    now = f"{utc_now():%Y-%m-%dT%H:%M:%SZ}"
    event = make_manifest(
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
