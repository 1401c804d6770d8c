"""Emits Kubernetes events, for things that happen to a service and leave no condition."""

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
    event_key: str,
    *,
    warning: bool = False,
) -> None:
    """Emits an event, at most once per reason and `event_key`. API errors are ignored."""
    name = derived_name(service.name, f"{service.uid}/{reason}/{event_key}")
    metadata = {"name": name, "namespace": service.namespace, "labels": {Label.MANAGED_BY: MANAGER}}
    involved = service.owner_reference | {"namespace": service.namespace}
    _create_event(context, metadata, involved, reason, message, warning)


def emit_project_deleted_event(context: ControllerContext, service: ManagedService) -> None:
    """Emits the event in `default`, since a terminating namespace accepts none."""
    metadata = {"name": derived_name(service.name, service.uid), "namespace": "default"}
    involved = {"apiVersion": "v1", "kind": "Namespace", "name": service.namespace}
    message = f"The service {service.name} was removed with its project, with no final backup."
    _create_event(context, metadata, involved, Reason.PROJECT_DELETED, message, warning=False)


def _create_event(
    context: ControllerContext,
    metadata: Json,
    involved: Json,
    reason: Reason,
    message: str,
    warning: bool,
) -> None:
    now = f"{utc_now():%Y-%m-%dT%H:%M:%SZ}"
    event = make_manifest(
        EVENT,
        metadata,
        involvedObject=involved,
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
