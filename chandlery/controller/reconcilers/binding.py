"""Delivers a service's logins into its project, as Secrets."""

from contextlib import suppress

from chandlery.contract.errors import RefusedError, refusal
from chandlery.contract.kinds import ManagedService, ServiceBinding
from chandlery.contract.kinds.binding import ResolvedService
from chandlery.contract.kinds.service_status import ServiceCredential, ServiceEndpoint
from chandlery.contract.names import EXISTING_ROLE_PREFIX, USER_ROLE_PREFIX
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.logins import binding_endpoint_name
from chandlery.controller import passwords
from chandlery.controller.cache import ObjectKey
from chandlery.controller.context import ControllerContext
from chandlery.controller.engine_secret import load_engine
from chandlery.controller.reconcilers import (
    binding_delivery,
    project_secrets,
    retained_engines,
    rotation,
)


def reconcile(context: ControllerContext, key: ObjectKey) -> None:
    service = context.store.get_service(key)
    retained = retained_engines.list_engines(context, key)
    for binding in context.store.list_by_key(ServiceBinding, key):
        engine = retained.get(binding.service_uid or "")
        if binding.deleting or (service and not context.runs_engine_of(service) and not engine):
            continue
        try:
            if engine:
                _reconcile_retained_secret(context, binding, engine)
                raise retained_engines.unmanaged_error(service, "The Secret is for that engine.")
            _deliver(context, binding, attach_to_service(binding, service))
        except RefusedError as refused:
            binding_delivery.report_not_ready(context, binding, refused)


def _reconcile_retained_secret(
    context: ControllerContext, binding: ServiceBinding, engine: ManagedService
) -> None:
    """Keeps a retained engine's Secret delivered and current, and withdraws a dropped user's."""
    if not engine.provisioned:
        return
    secret, role = binding.status.secret_ref, binding.spec.role
    present = secret and project_secrets.find(context, secret.namespace, secret.name, binding.uid)
    dropped = role.startswith(USER_ROLE_PREFIX) and all(
        login.role != role for login in engine.status.credentials
    )
    if dropped or not present:
        _deliver(context, binding, attach_to_service(binding, engine))
    elif context.driver_for(engine).exposure:  # Its host name and its CA certificate can change.
        with suppress(RefusedError):
            credential, endpoint = _select_credential_and_endpoint(context, binding, engine)
            contents = _build_secret_contents(context, engine, credential, endpoint)
            binding_delivery.write_secret(context, binding, engine, *contents)


def attach_to_service(binding: ServiceBinding, service: ManagedService | None) -> ManagedService:
    """Ties the binding to this service's UID. Raises `RefusedError` if that is not allowed."""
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


def _deliver(context: ControllerContext, binding: ServiceBinding, service: ManagedService) -> None:
    credential, endpoint = _select_credential_and_endpoint(context, binding, service)
    # A rotation that was under way is still delivered, since the engine may be retained.
    if service.deleting and not rotation.awaits_delivery(context, service, credential.role):
        if binding.delivered:
            return
        raise refusal(Reason.CREDENTIAL_PENDING, "The service is being deleted.")
    contents = _build_secret_contents(context, service, credential, endpoint)
    binding_delivery.deliver(context, binding, service, *contents)


def _build_secret_contents(
    context: ControllerContext,
    service: ManagedService,
    credential: ServiceCredential,
    endpoint: ServiceEndpoint,
) -> tuple[dict[str, str], str, int]:
    """Returns the Secret's values, its servicebinding.io type, and the password's version."""
    engine = load_engine(context, service)
    # The status is one reconcile behind the engine's Secret.
    credential = passwords.read_credential(engine.secrets, credential.role, credential.username)
    if not credential.version:
        raise refusal(Reason.CREDENTIAL_PENDING, "Waiting for the login's first password.")
    driver = context.driver_for(service)
    values = driver.connection_values(engine, credential, endpoint)
    return values, driver.blueprint.binding_type or driver.blueprint.family, credential.version


def _select_credential_and_endpoint(
    context: ControllerContext, binding: ServiceBinding, service: ManagedService
) -> tuple[ServiceCredential, ServiceEndpoint]:
    role, status = binding.spec.role, service.status
    roles = context.driver_for(service).blueprint.roles if service.placed else [role]
    if role not in roles and not role.startswith((USER_ROLE_PREFIX, EXISTING_ROLE_PREFIX)):
        message = f"There is no role {role}. Choose {' or '.join(roles)}."
        raise refusal(Reason.PARAMETER_SCHEMA_REJECTED, message)
    if binding.spec.parameters and service.placed:
        message = "Only a broker's services take parameters. Make the binding anew, without them."
        raise refusal(Reason.PARAMETER_SCHEMA_REJECTED, message, "parameters")
    if not status.endpoints:
        raise refusal(Reason.CREDENTIAL_PENDING, "Waiting for the service to start.")
    wanted = binding_endpoint_name(binding, service)
    credential = next((login for login in status.credentials if login.role == role), None)
    endpoint = next((endpoint for endpoint in status.endpoints if endpoint.name == wanted), None)
    if credential is None:
        binding_delivery.withdraw(context, binding)
    if credential is None or endpoint is None:
        missing = f"endpoint {wanted}" if credential else f"role {role}"
        raise refusal(Reason.CREDENTIAL_UNAVAILABLE, f"This service has no {missing}.")
    return credential, endpoint
