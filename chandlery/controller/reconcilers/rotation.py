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
from chandlery.contract.errors import Refused
from chandlery.contract.kinds import ManagedService, ServiceBinding
from chandlery.contract.kinds.binding import READY
from chandlery.contract.kinds.service_status import Credential
from chandlery.contract.meta import utc_now
from chandlery.contract.reasons import Reason
from chandlery.controller import passwords
from chandlery.controller.cache import Key
from chandlery.controller.context import Context
from chandlery.controller.passwords import key_of
from chandlery.controller.planes.interface import Engine
from chandlery.controller.reconcilers.engine_secret import engine_of, locate, store_values

# A binding that cannot be rewritten must not keep a replaced password working for ever.
_DELIVERY_TIMEOUT = timedelta(minutes=10)


def begin(context: Context, service: ManagedService, engine: Engine, login: Credential) -> None:
    """Stores a new password, and gives it to the engine at once if that answers."""
    key, password = key_of(login.role, "next"), passwords.generate()
    store_values(context, service, {key: password})
    try:
        set_pending(
            context, service, replace(engine, secrets={**engine.secrets, key: password}), login
        )
    except Refused:
        # Only after this first attempt is it certain that the engine does not have it.
        store_values(context, service, {key: None})
        raise


def set_pending(
    context: Context, service: ManagedService, engine: Engine, login: Credential
) -> None:
    """Makes the pending password the stored one, if the engine confirms that it has it."""
    role = login.role
    password = engine.secrets[key_of(role, "next")]
    if not context.driver_for(service).set_password(engine, login, password):
        return
    facts = {
        "password": password,
        "next": None,
        "previous": engine.secrets.get(key_of(role)),
        "version": str(passwords.describe(engine.secrets, role, "").version + 1),
        "rotated-at": utc_now().isoformat(),
        "set-on": _primary_of(service),
    }
    store_values(context, service, {key_of(role, fact): value for fact, value in facts.items()})


def advance(context: Context, service: ManagedService, engine: Engine) -> bool:
    """Takes the next step for each login. True when none has anything left to do."""
    done = True
    for listed in service.status.credentials:
        login = passwords.describe(engine.secrets, listed.role, listed.username)
        try:
            done &= _advance(context, service, engine, login)
        except Refused:
            continue  # A login of the tenant's own making cannot be managed until they mend it.
    return done


def _advance(context: Context, service: ManagedService, engine: Engine, login: Credential) -> bool:
    role, secrets = login.role, engine.secrets
    if secrets.get(key_of(role, "next")):
        set_pending(context, service, engine, login)
        return False
    if secrets.get(key_of(role, "previous")):
        overdue = login.rotated_at and utc_now() - login.rotated_at > _DELIVERY_TIMEOUT
        bound = bindings_of(context, service, role)
        if overdue or all(each.status.credential_version == login.version for each in bound):
            # An empty `set-on` has the next step take the old password from the engine.
            store_values(
                context, service, {key_of(role, "previous"): None, key_of(role, "set-on"): ""}
            )
        return False
    # A replica that took over, or restored data, may be older than the last rotation.
    primary = _primary_of(service)
    if secrets.get(key_of(role, "set-on"), primary) != primary:
        if context.driver_for(service).set_password(engine, login, secrets[key_of(role)]):
            store_values(context, service, {key_of(role, "set-on"): primary})
        return False
    return True


def is_under_way(engine: Engine, role: str) -> bool:
    """Whether the engine may accept any password for this role but the stored one."""
    secrets = engine.secrets
    return (
        any(secrets.get(key_of(role, fact)) for fact in ("next", "previous"))
        or secrets.get(key_of(role, "set-on")) == ""
    )


def finish(context: Context, service: ManagedService) -> bool:
    """`advance` for a service that is being deleted, whose own Secret may be gone."""
    secret = context.store.cluster.find(SECRET, *locate(service))
    return secret is None or advance(context, service, engine_of(context, service, secret))


def awaits_delivery(context: Context, service: ManagedService, role: str) -> bool:
    secret = context.store.cluster.find(SECRET, *locate(service))
    return secret is not None and key_of(role, "previous") in secret_values(secret)


def bindings_of(context: Context, service: ManagedService, role: str) -> list[ServiceBinding]:
    """The bindings whose Secrets hold this role's password."""
    return [
        each
        for each in context.store.list_by_key(ServiceBinding, Key(service.namespace, service.name))
        if each.spec.role == role and _may_have_secret(each) and not each.deleting
    ]


def _may_have_secret(binding: ServiceBinding) -> bool:
    """A first delivery writes the Secret before the status, and may be cut short between them."""
    ready = binding.status.condition(READY)
    return binding.delivered or ready is None or ready.reason == Reason.CREDENTIAL_PENDING


def _primary_of(service: ManagedService) -> str:
    status = service.status
    return f"{status.engine_details.get('engineUID')}/{status.topology.primary}"
