"""Delivers a service's logins into its project, as Secrets."""

from chandlery.contract.errors import Refused, refusal
from chandlery.contract.kinds import ManagedService, ServiceBinding
from chandlery.contract.kinds.binding import ResolvedService
from chandlery.contract.kinds.service_status import Credential, Endpoint
from chandlery.contract.names import EXISTING_ROLE, USER_ROLE
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.logins import endpoint_of
from chandlery.controller import passwords
from chandlery.controller.cache import Key
from chandlery.controller.context import Context
from chandlery.controller.reconcilers import delivery, handover, retained, rotation
from chandlery.controller.reconcilers.engine_secret import engine_of


def reconcile(context: Context, key: Key) -> None:
    service = context.store.get(ManagedService, key.name, key.namespace)
    kept = retained.engines(context, key)
    for binding in context.store.list_by_key(ServiceBinding, key):
        engine = kept.get(binding.service_uid or "")
        if binding.deleting or (service and not context.runs_engine_of(service) and not engine):
            continue
        try:
            if engine:
                _keep_secret(context, binding, engine)
                raise retained.unmanaged(service, "The Secret is for that engine.")
            _deliver(context, binding, attach(binding, service))
        except Refused as refused:
            handover.hold_back(context, binding, refused)


def _keep_secret(context: Context, binding: ServiceBinding, engine: ManagedService) -> None:
    """Delivers a kept engine's Secret if it is missing, and withdraws that of a dropped user."""
    if not engine.provisioned:
        return
    secret, role = binding.status.secret_ref, binding.spec.role
    present = secret and delivery.find(context, secret.namespace, secret.name, binding.uid)
    dropped = role.startswith(USER_ROLE) and all(
        login.role != role for login in engine.status.credentials
    )
    if dropped or not present:
        _deliver(context, binding, attach(binding, engine))


def attach(binding: ServiceBinding, service: ManagedService | None) -> ManagedService:
    """From here on the binding keeps to this service. Raises `Refused` if it cannot have it."""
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
    return service


def _deliver(context: Context, binding: ServiceBinding, service: ManagedService) -> None:
    credential, endpoint = _choose(context, binding, service)
    # A rotation that was under way is still delivered, since the engine may be kept.
    if service.deleting and not rotation.awaits_delivery(context, service, credential.role):
        if binding.delivered:
            return
        raise refusal(Reason.CREDENTIAL_PENDING, "The service is being deleted.")
    engine = engine_of(context, service)
    # The status is one turn behind the engine's Secret.
    credential = passwords.describe(engine.secrets, credential.role, credential.username)
    if not credential.version:
        raise refusal(Reason.CREDENTIAL_PENDING, "Waiting for the login's first password.")
    driver = context.driver_for(service)
    values = driver.connection_values(engine, credential, endpoint)
    type_ = driver.blueprint.binding_type or driver.blueprint.family
    handover.provide(context, binding, service, values, type_, credential.version)


def _choose(
    context: Context, binding: ServiceBinding, service: ManagedService
) -> tuple[Credential, Endpoint]:
    role, status = binding.spec.role, service.status
    roles = context.driver_for(service).blueprint.roles if service.placed else [role]
    if role not in roles and not role.startswith((USER_ROLE, EXISTING_ROLE)):
        message = f"There is no role {role}. Choose {' or '.join(roles)}."
        raise refusal(Reason.PARAMETER_SCHEMA_REJECTED, message)
    if binding.spec.parameters and service.placed:
        message = "Only a broker's services take parameters. Make the binding anew, without them."
        raise refusal(Reason.PARAMETER_SCHEMA_REJECTED, message, "parameters")
    if not status.endpoints:
        raise refusal(Reason.CREDENTIAL_PENDING, "Waiting for the service to start.")
    wanted = endpoint_of(binding, service)
    credential = next((each for each in status.credentials if each.role == role), None)
    endpoint = next((each for each in status.endpoints if each.name == wanted), None)
    if credential is None:
        handover.withdraw(context, binding)
    if credential is None or endpoint is None:
        absent = f"endpoint {wanted}" if credential else f"role {role}"
        raise refusal(Reason.CREDENTIAL_UNAVAILABLE, f"This service has no {absent}.")
    return credential, endpoint
