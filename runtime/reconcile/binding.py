"""Delivers a service's logins into its project, as Secrets."""

from adapters.kube.builtin import SECRET
from contract.errors import Refused, refusal
from contract.kinds import ManagedService, ServiceBinding
from contract.kinds.binding import READY, ResolvedService, SecretRef
from contract.kinds.service_status import Credential, Endpoint
from contract.names import EXISTING_ROLE, USER_ROLE, Annotation
from contract.reasons import Reason
from runtime import passwords
from runtime.cache import Key
from runtime.context import Context
from runtime.reconcile import delivery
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
    engine = engine_of(context, service)
    # The status is one turn behind the engine's Secret.
    credential = passwords.describe(engine.secrets, credential.role, credential.username)
    if not credential.version:
        raise refusal(Reason.CREDENTIAL_PENDING, "Waiting for the login's first password.")
    values, api = context.driver_for(service).connection(engine, credential, endpoint), binding.API
    owner = {
        "apiVersion": api.api_version,
        "kind": api.kind,
        "name": binding.name,
        "uid": binding.uid,
    }
    metadata = {
        "annotations": {Annotation.CREDENTIAL_VERSION: str(credential.version)},
        "ownerReferences": [owner],
    }
    delivery.write(context, service, binding.secret_name, binding.uid, values, metadata)
    if (before := binding.status.secret_ref) and before.name != binding.secret_name:
        delivery.withdraw(context, binding.namespace, before.name, binding.uid)
    binding.status.secret_ref = SecretRef(name=binding.secret_name, namespace=binding.namespace)
    binding.status.credential_version = credential.version


def _choose(
    context: Context, binding: ServiceBinding, service: ManagedService
) -> tuple[Credential, Endpoint]:
    role, status = binding.spec.role, service.status
    roles = context.driver_for(service).blueprint.roles if service.placed else [role]
    if role not in roles and not role.startswith((USER_ROLE, EXISTING_ROLE)):
        message = f"There is no role {role}. Choose {' or '.join(roles)}."
        raise refusal(Reason.PARAMETER_SCHEMA_REJECTED, message)
    if not status.endpoints:
        raise refusal(Reason.CREDENTIAL_PENDING, "Waiting for the service to start.")
    wanted = binding.spec.delivery.endpoint_name or service.default_endpoint(role)
    credential = next((each for each in status.credentials if each.role == role), None)
    endpoint = next((each for each in status.endpoints if each.name == wanted), None)
    if credential is None and (secret := binding.status.secret_ref):
        delivery.withdraw(context, secret.namespace, secret.name, binding.uid)
    if credential is None or endpoint is None:
        absent = f"endpoint {wanted}" if credential else f"role {role}"
        raise refusal(Reason.CREDENTIAL_UNAVAILABLE, f"This service has no {absent}.")
    return credential, endpoint


def _forget_removed_secret(context: Context, binding: ServiceBinding) -> None:
    """A retained engine's Secret stays; a deleted engine's has gone with it."""
    secret = binding.status.secret_ref
    if secret and context.store.cluster.find(SECRET, secret.name, secret.namespace) is None:
        binding.status.secret_ref = binding.status.credential_version = None
