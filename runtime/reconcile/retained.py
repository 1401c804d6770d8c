"""Finds the engines that `Retain` left running, and describes those of older records."""

from adapters.kube.builtin import SECRET, secret_values
from contract.errors import Refused, refusal
from contract.kinds import DeletedService, ManagedService
from contract.kinds.deleted_service import KeptEngine
from contract.reasons import Reason
from runtime.cache import Key
from runtime.context import Context
from runtime.reconcile.engine_secret import locate


def engines(context: Context, key: Key) -> dict[str, ManagedService]:
    """Returns this plane's kept engines of one name, by the UID of their former service.

    One that has not been described yet is not `placed`.
    """
    live = context.store.get(ManagedService, key.name, key.namespace)
    return {
        record.spec.service_uid: record.as_service()
        for record in context.store.under(DeletedService, key)
        if record.keeping and record.spec.data_plane == context.plane.name
        if not (live and live.uid == record.spec.service_uid)
    }


def unmanaged(namesake: ManagedService | None, consequence: str) -> Refused:
    """Says why a user or a binding of a kept engine is not `Ready`."""
    if namesake:
        cause = f"The name {namesake.name} now belongs to another service."
        message = f"{cause} The earlier one's engine was kept. {consequence}"
        return refusal(Reason.SERVICE_IDENTITY_CHANGED, message)
    message = f"Its service is no longer managed, but the engine was kept. {consequence}"
    return refusal(Reason.CREDENTIAL_PENDING, message)


def secrets_of(context: Context, engine: ManagedService) -> dict[str, str]:
    secret = context.store.cluster.find(SECRET, *locate(engine))
    return secret_values(secret) if secret else {}


def forget_login(context: Context, engine: ManagedService, role: str) -> None:
    for record in context.store.under(DeletedService, Key(engine.namespace, engine.name)):
        if record.spec.service_uid == engine.uid and (kept := record.status.kept):
            kept.credentials = [each for each in kept.credentials if each.role != role]
            context.store.save_status(record, record.status)


def describe(service: ManagedService) -> KeptEngine:
    status = service.status
    assert status.pins is not None
    assert status.effective_configuration is not None
    return KeptEngine(
        pins=status.pins,
        configuration=status.effective_configuration,
        endpoints=status.endpoints,
        credentials=status.credentials,
        engine_details={k: v for k, v in status.engine_details.items() if "breakGlass" not in k},
    )
