"""What a broker gave for a binding. It may give that only once, so it is kept, untransformed,
where tenants cannot reach."""

import json
from contextlib import suppress

from chandlery.adapters.kube.builtin import SECRET, opaque_secret, secret_values
from chandlery.adapters.kube.errors import NotFound
from chandlery.contract.kinds import ServiceBinding
from chandlery.contract.meta import Json
from chandlery.contract.names import MANAGER, Label, companion_namespace
from chandlery.controller.context import Context
from chandlery.controller.reconcilers import handover
from chandlery.controller.reconcilers.engine_secret import ensure_companion


def keep(context: Context, binding: ServiceBinding, credentials: Json) -> None:
    ensure_companion(context, binding.namespace)
    name, namespace = _locate(binding)
    metadata = {"name": name, "namespace": namespace, "labels": {Label.MANAGED_BY: MANAGER}}
    values = {
        "credentials": json.dumps(credentials, ensure_ascii=False),
        "version": str((binding.status.credential_version or 0) + 1),
    }
    context.store.cluster.apply(opaque_secret(metadata, values))


def kept(context: Context, binding: ServiceBinding) -> tuple[Json, int] | None:
    """With their version."""
    if (secret := context.store.cluster.find(SECRET, *_locate(binding))) is None:
        return None
    values = secret_values(secret)
    return json.loads(values["credentials"]), int(values["version"])


def forget(context: Context, binding: ServiceBinding) -> None:
    """Leaves nothing of it here, whatever the broker still has."""
    handover.withdraw(context, binding)
    with suppress(NotFound):
        context.store.cluster.delete(SECRET, *_locate(binding))
    binding.status.brokered = None
    with suppress(NotFound):
        context.store.save_status(binding, binding.status)
        context.store.remove_finalizer(binding)


def _locate(binding: ServiceBinding) -> tuple[str, str]:
    return f"binding-{binding.uid}", companion_namespace(binding.namespace)
