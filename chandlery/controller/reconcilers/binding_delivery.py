"""Delivers credentials, from any plane or broker, to a binding's Secret and workload."""

from contextlib import suppress

from chandlery.adapters.kube.builtin import SECRET, get_labels, secret_bytes
from chandlery.contract.errors import RefusedError
from chandlery.contract.kinds import ManagedService, ServiceBinding
from chandlery.contract.kinds.binding import READY, SecretRef
from chandlery.contract.meta import Json
from chandlery.contract.names import MANAGER, Annotation, Label
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import transforms
from chandlery.controller.context import ControllerContext
from chandlery.controller.reconcilers import project_secrets, projection


def deliver(
    context: ControllerContext,
    binding: ServiceBinding,
    service: ManagedService,
    credentials: Json,
    type_: str,
    version: int = 1,
) -> None:
    """Transforms, delivers and projects the credentials, and saves the outcome in `Ready`.

    Call it on every reconcile: it writes only what differs, and repairs drift. `type_` is
    servicebinding.io's. Credentials that have their own `type` or `provider` keep it.
    """
    try:
        secret = write_secret(context, binding, service, credentials, type_, version)
    except RefusedError as refused:
        report_not_ready(context, binding, refused)
        return
    suffix = f", and in the {binding.spec.workload}" if binding.spec.workload else ""
    reason: str = Reason.CREDENTIAL_DELIVERED
    message = f"In the Secret {binding.secret_name}{suffix}."
    try:
        projection.converge(context, binding, secret)
    except RefusedError as refused:
        reason, message = refused.reason, str(refused)
    # Only now, so that no pod is made that needs a Secret which has gone.
    if (before := binding.status.secret_ref) and before.name != binding.secret_name:
        project_secrets.delete(context, binding.namespace, before.name, binding.uid)
    binding.status.secret_ref = SecretRef(name=binding.secret_name, namespace=binding.namespace)
    binding.status.credential_version = version
    _set_ready_condition(context, binding, reason, message)


def report_not_ready(
    context: ControllerContext, binding: ServiceBinding, error: RefusedError
) -> None:
    """Saves why there is nothing new to deliver. The workload keeps a Secret that is there."""
    ref = binding.status.secret_ref
    secret = project_secrets.find(context, ref.namespace, ref.name, binding.uid) if ref else None
    with suppress(RefusedError):
        projection.converge(context, binding, secret)
    # A retained engine's Secret stays; a deleted engine's has gone with it.
    if secret is None:
        binding.status.secret_ref = binding.status.credential_version = None
    _set_ready_condition(context, binding, error.reason, str(error))


def withdraw(context: ControllerContext, binding: ServiceBinding) -> None:
    """Undoes `deliver`, and can be repeated. If the binding stays, `report_not_ready` says why."""
    projection.remove(context, binding)
    if secret := binding.status.secret_ref:
        project_secrets.delete(context, secret.namespace, secret.name, binding.uid)
    binding.status.secret_ref = binding.status.credential_version = None


def write_secret(
    context: ControllerContext,
    binding: ServiceBinding,
    service: ManagedService,
    credentials: Json,
    type_: str,
    version: int,
) -> Json:
    """Writes the binding's Secret if it differs, and leaves the binding's status alone."""
    values = {"type": type_, "provider": MANAGER} | credentials
    steps = binding.spec.secret_transforms
    data = transforms.build_secret_data(
        values, steps, binding.namespace, _read_source_secrets(context, binding)
    )
    metadata = {
        "annotations": {Annotation.CREDENTIAL_VERSION: str(version)},
        "ownerReferences": [binding.owner_reference],
    }
    return project_secrets.write(context, service, binding.secret_name, binding.uid, data, metadata)


def _read_source_secrets(
    context: ControllerContext, binding: ServiceBinding
) -> transforms.SourceSecrets:
    """Reads the Secrets that transforms name, except those that the controller manages.

    Otherwise two bindings could feed each other, or copy out a superuser's password.
    """
    secrets = {
        name: context.store.cluster.find(SECRET, name, binding.namespace)
        for name in transforms.source_names(binding.spec.secret_transforms)
    }
    return {
        name: secret_bytes(secret)
        for name, secret in secrets.items()
        if secret and Label.MANAGED_BY not in get_labels(secret)
    }


def _set_ready_condition(
    context: ControllerContext, binding: ServiceBinding, reason: str, message: str
) -> None:
    ready = reason == Reason.CREDENTIAL_DELIVERED
    binding.status.set_condition(READY, ready, reason, message, binding.metadata.generation)
    context.store.save_status(binding, binding.status)
