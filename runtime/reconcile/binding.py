"""Delivers a service's logins into its project, as Secrets."""

from contextlib import suppress

from adapters.kube.builtin import SECRET, labels_of, opaque_secret
from adapters.kube.errors import NotFound
from contract.errors import Refused, refusal
from contract.kinds import ManagedService, ServiceBinding
from contract.kinds.binding import READY, ResolvedService, SecretRef
from contract.kinds.service_status import Credential, Endpoint
from contract.names import MANAGER, Annotation, Label
from contract.reasons import Reason
from runtime.cache import Key
from runtime.context import Context
from runtime.reconcile.engine_secret import engine_of


def reconcile(context: Context, key: Key) -> None:
    service = context.store.get(ManagedService, key.name, key.namespace)
    if service and not context.runs(service):
        return
    for binding in context.store.under(ServiceBinding, key):
        if binding.deleting:
            continue
        try:
            _deliver(context, binding, service)
            reason, message = (
                Reason.CREDENTIAL_DELIVERED.value,
                f"In the Secret {binding.secret_name}.",
            )
        except Refused as refused:
            reason, message = refused.reason, str(refused)
            _forget_removed_secret(context, binding)
        delivered = reason == Reason.CREDENTIAL_DELIVERED
        binding.status.set_condition(READY, delivered, reason, message, binding.metadata.generation)
        context.store.save_status(binding, binding.status)


def _deliver(context: Context, binding: ServiceBinding, service: ManagedService | None) -> None:
    if binding.spec.consumer.namespace not in (None, binding.namespace):
        raise refusal(Reason.CONSUMER_NAMESPACE_REJECTED, "The consumer must be in this project.")
    if service is None:
        raise refusal(
            Reason.CREDENTIAL_PENDING, f"There is no service {binding.spec.service_ref.name}."
        )
    if binding.service_uid not in (None, service.uid):
        message = f"The name {service.name} now belongs to another service."
        raise refusal(Reason.SERVICE_IDENTITY_CHANGED, message)
    binding.status.service_ref = ResolvedService(name=service.name, uid=service.uid)
    credential, endpoint = _choose(context, binding, service)
    if service.deleting:
        if binding.delivered:
            return
        raise refusal(Reason.CREDENTIAL_PENDING, "The service is being deleted.")
    values = context.driver_for(service).connection(
        engine_of(context, service), credential, endpoint
    )
    _write_secret(context, binding, service, credential, values)
    if (before := binding.status.secret_ref) and before.name != binding.secret_name:
        with suppress(NotFound):
            context.store.cluster.delete(SECRET, before.name, binding.namespace)
    binding.status.secret_ref = SecretRef(name=binding.secret_name, namespace=binding.namespace)
    binding.status.credential_version = credential.version


def _choose(
    context: Context, binding: ServiceBinding, service: ManagedService
) -> tuple[Credential, Endpoint]:
    role, status = binding.spec.role, service.status
    if service.placed and role not in (roles := context.driver_for(service).blueprint.roles):
        message = f"There is no role {role}. Choose {' or '.join(roles)}."
        raise refusal(Reason.PARAMETER_SCHEMA_REJECTED, message)
    if not status.endpoints:
        raise refusal(Reason.CREDENTIAL_PENDING, "Waiting for the service to start.")
    wanted = binding.spec.delivery.endpoint_name or status.endpoints[0].name
    credential = next((each for each in status.credentials if each.role == role), None)
    endpoint = next((each for each in status.endpoints if each.name == wanted), None)
    if credential is None or endpoint is None:
        absent = f"endpoint {wanted}" if credential else f"role {role}"
        raise refusal(Reason.CREDENTIAL_UNAVAILABLE, f"This service has no {absent}.")
    return credential, endpoint


def _write_secret(
    context: Context,
    binding: ServiceBinding,
    service: ManagedService,
    credential: Credential,
    values: dict[str, str],
) -> None:
    cluster, api = context.store.cluster, binding.API
    owner = {
        "apiVersion": api.api_version,
        "kind": api.kind,
        "name": binding.name,
        "uid": binding.uid,
    }
    metadata = {
        "name": binding.secret_name,
        "namespace": binding.namespace,
        "labels": {
            Label.MANAGED_BY: MANAGER,
            Label.SERVICE_UID: service.uid,
            Label.BINDING_UID: binding.uid,
        },
        "annotations": {Annotation.CREDENTIAL_VERSION: str(credential.version)},
        "ownerReferences": [owner],
    }
    wanted = opaque_secret(metadata, values)
    existing = cluster.find(SECRET, binding.secret_name, binding.namespace)
    if existing is None:
        cluster.create(wanted)
    elif labels_of(existing).get(Label.BINDING_UID) != binding.uid:
        message = f"The Secret {binding.secret_name} exists and is not this binding's."
        raise refusal(Reason.SECRET_CONFLICT, message)
    elif (
        existing.get("data") != wanted["data"]
        or binding.status.credential_version != credential.version
    ):
        cluster.replace(wanted | {"metadata": existing["metadata"] | metadata})


def _forget_removed_secret(context: Context, binding: ServiceBinding) -> None:
    """A retained engine's Secret stays; a deleted engine's has gone with it."""
    secret = binding.status.secret_ref
    if secret and context.store.cluster.find(SECRET, secret.name, secret.namespace) is None:
        binding.status.secret_ref = binding.status.credential_version = None
