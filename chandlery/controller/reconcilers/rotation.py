"""Carries password rotations to their end, whatever becomes of the operation that began them.

A rotation's state is in the engine's own Secret, so it survives any crash:

1. The new password is stored as `next`. From then on the engine may have it.
2. Once the engine confirms it, it becomes `password`, and the old one becomes `previous`.
3. Once every bound Secret has it, `previous` is removed. An engine that can hold two passwords
   accepts the old one until then.
"""

from dataclasses import replace
from datetime import timedelta

from chandlery.adapters.kube.builtin import SECRET, secret_values
from chandlery.contract.errors import RefusedError
from chandlery.contract.kinds import ManagedService, ServiceBinding
from chandlery.contract.kinds.binding import READY
from chandlery.contract.kinds.service_status import ServiceCredential
from chandlery.contract.meta import utc_now
from chandlery.contract.reasons import Reason
from chandlery.controller import passwords
from chandlery.controller.cache import ObjectKey
from chandlery.controller.context import ControllerContext
from chandlery.controller.engine_secret import load_engine, patch_engine_secret, secret_location
from chandlery.controller.passwords import secret_key
from chandlery.controller.planes.interface import Engine

# A binding that cannot be rewritten must not keep a replaced password working for ever.
_DELIVERY_TIMEOUT = timedelta(minutes=10)


def begin(
    context: ControllerContext, service: ManagedService, engine: Engine, login: ServiceCredential
) -> None:
    """Stores a new password, and gives it to the engine at once if that answers."""
    key, password = secret_key(login.role, "next"), passwords.generate()
    patch_engine_secret(context, service, {key: password})
    try:
        apply_pending_password(
            context, service, replace(engine, secrets={**engine.secrets, key: password}), login
        )
    except RefusedError:
        # Only after this first attempt is it certain that the engine does not have it.
        patch_engine_secret(context, service, {key: None})
        raise


def apply_pending_password(
    context: ControllerContext, service: ManagedService, engine: Engine, login: ServiceCredential
) -> None:
    """Makes the pending password the stored one, if the engine confirms that it has it."""
    role = login.role
    password = engine.secrets[secret_key(role, "next")]
    if not context.driver_for(service).logins.set_password(engine, login, password):
        return
    fields = {
        "password": password,
        "next": None,
        "previous": engine.secrets.get(secret_key(role)),
        "version": str(passwords.read_credential(engine.secrets, role, "").version + 1),
        "rotated-at": utc_now().isoformat(),
        "set-on": _primary_identity(service),
    }
    patch_engine_secret(
        context, service, {secret_key(role, field): value for field, value in fields.items()}
    )


def advance(context: ControllerContext, service: ManagedService, engine: Engine) -> bool:
    """Takes the next step for each login. True when none has anything left to do."""
    done = True
    for listed in service.status.credentials:
        login = passwords.read_credential(engine.secrets, listed.role, listed.username)
        try:
            done &= _advance_login(context, service, engine, login)
        except RefusedError:
            continue  # The tenant created this login, and must fix it first.
    return done


def _advance_login(
    context: ControllerContext, service: ManagedService, engine: Engine, login: ServiceCredential
) -> bool:
    role, secrets = login.role, engine.secrets
    if secrets.get(secret_key(role, "next")):
        apply_pending_password(context, service, engine, login)
        return False
    if secrets.get(secret_key(role, "previous")):
        overdue = login.rotated_at and utc_now() - login.rotated_at > _DELIVERY_TIMEOUT
        bound = list_role_bindings(context, service, role)
        if overdue or all(binding.status.credential_version == login.version for binding in bound):
            # An empty `set-on` has the next step take the old password from the engine.
            changes = {secret_key(role, "previous"): None, secret_key(role, "set-on"): ""}
            patch_engine_secret(context, service, changes)
        return False
    # A replica that took over, or restored data, may be older than the last rotation.
    primary = _primary_identity(service)
    if secrets.get(secret_key(role, "set-on"), primary) != primary:
        password = secrets[secret_key(role)]
        if context.driver_for(service).logins.set_password(engine, login, password):
            patch_engine_secret(context, service, {secret_key(role, "set-on"): primary})
        return False
    return True


def is_in_progress(engine: Engine, role: str) -> bool:
    """Whether the engine may accept any password for this role but the stored one."""
    secrets = engine.secrets
    return (
        any(secrets.get(secret_key(role, field)) for field in ("next", "previous"))
        or secrets.get(secret_key(role, "set-on")) == ""
    )


def finish_before_deletion(context: ControllerContext, service: ManagedService) -> bool:
    """Runs `advance` for a service that is being deleted, whose Secret may be gone."""
    secret = context.store.cluster.find(SECRET, *secret_location(service))
    return secret is None or advance(context, service, load_engine(context, service, secret))


def awaits_delivery(context: ControllerContext, service: ManagedService, role: str) -> bool:
    secret = context.store.cluster.find(SECRET, *secret_location(service))
    return secret is not None and secret_key(role, "previous") in secret_values(secret)


def list_role_bindings(
    context: ControllerContext, service: ManagedService, role: str
) -> list[ServiceBinding]:
    """Returns the bindings whose Secrets hold this role's password."""
    return [
        binding
        for binding in context.store.list_by_key(ServiceBinding, ObjectKey.for_object(service))
        if binding.spec.role == role and _may_have_secret(binding) and not binding.deleting
    ]


def _may_have_secret(binding: ServiceBinding) -> bool:
    """Includes pending bindings, since a first delivery writes the Secret before the status."""
    ready = binding.status.condition(READY)
    return binding.delivered or ready is None or ready.reason == Reason.CREDENTIAL_PENDING


def _primary_identity(service: ManagedService) -> str:
    status = service.status
    return f"{status.engine_details.get('engineUID')}/{status.topology.primary}"
