"""Stores a binding's credentials as the broker returned them, which it may do only once.

They are kept in a namespace that tenants cannot read.
"""

import json
from contextlib import suppress

from chandlery.adapters.kube.builtin import SECRET, opaque_secret, secret_values
from chandlery.adapters.kube.errors import NotFoundError
from chandlery.contract.kinds import ServiceBinding
from chandlery.contract.meta import Json
from chandlery.contract.names import MANAGER, Label, engines_namespace
from chandlery.controller.context import ControllerContext
from chandlery.controller.namespaces import ensure_companion_namespace
from chandlery.controller.reconcilers import binding_delivery


def save(context: ControllerContext, binding: ServiceBinding, credentials: Json) -> None:
    ensure_companion_namespace(context, binding.namespace)
    name, namespace = _secret_location(binding)
    metadata = {"name": name, "namespace": namespace, "labels": {Label.MANAGED_BY: MANAGER}}
    values = {
        "credentials": json.dumps(credentials, ensure_ascii=False),
        "version": str((binding.status.credential_version or 0) + 1),
    }
    context.store.cluster.apply(opaque_secret(metadata, values))


def load(context: ControllerContext, binding: ServiceBinding) -> tuple[Json, int] | None:
    """Returns the stored credentials and their version."""
    if (secret := context.store.cluster.find(SECRET, *_secret_location(binding))) is None:
        return None
    values = secret_values(secret)
    return json.loads(values["credentials"]), int(values["version"])


def clean_up_binding(context: ControllerContext, binding: ServiceBinding) -> None:
    """Removes the binding's Secrets and finalizer, without calling the broker."""
    binding_delivery.withdraw(context, binding)
    context.store.delete_if_exists(SECRET, *_secret_location(binding))
    binding.status.brokered = None
    with suppress(NotFoundError):
        context.store.save_status(binding, binding.status)
        context.store.remove_finalizer(binding)


def _secret_location(binding: ServiceBinding) -> tuple[str, str]:
    return f"binding-{binding.uid}", engines_namespace(binding.namespace)
