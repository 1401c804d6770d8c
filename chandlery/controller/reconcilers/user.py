"""Gives each ServiceUser its login in the engine, and a binding that delivers it."""

from collections.abc import Collection, Sequence
from contextlib import suppress

from chandlery.adapters.kube.errors import NotFound
from chandlery.contract.errors import Refused, refusal, refuse_if_any
from chandlery.contract.kinds import ManagedService, ServiceBinding, ServiceOperation, ServiceUser
from chandlery.contract.kinds.binding import READY, BindingSpec, ResolvedService
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.contract.meta import Metadata
from chandlery.contract.names import MANAGER, USER_ROLE, Label
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import logins
from chandlery.contract.rules.operations import BROKERED
from chandlery.controller import passwords
from chandlery.controller.cache import Key
from chandlery.controller.context import SOON, Context
from chandlery.controller.passwords import key_of
from chandlery.controller.reconcilers import retained
from chandlery.controller.reconcilers.engine_secret import engine_of, store_values

_RETRY_SECONDS = 3.0


def reconcile(context: Context, key: Key) -> float | None:
    service = context.store.get(ManagedService, key.name, key.namespace)
    if service and not context.is_responsible_for(service):
        return None
    older: list[ServiceUser] = []
    users, kept = context.store.list_by_key(ServiceUser, key), retained.engines(context, key)
    delay = None
    for user in sorted(users, key=lambda u: not u.status.access):
        try:
            engine = kept.get(user.service_uid or "")
            if user.deleting:
                _remove(context, user, service, engine)
                continue
            if engine:
                raise retained.unmanaged(service, "This login works until its user is deleted.")
            _provide(context, user, service, older)
            reason, message = Reason.CREDENTIAL_DELIVERED.value, "It can log in."
        except Refused as refused:
            reason, message = refused.reason, str(refused)
        if service and user.service_uid == service.uid and user.status.access:
            older.append(user)
        serving = service and service.status.is_true(ServiceCondition.CONNECTIVITY_READY)
        if serving and reason in (Reason.CREDENTIAL_PENDING, Reason.DELETING):
            delay = SOON
        delivered = reason == Reason.CREDENTIAL_DELIVERED
        user.status.set_condition(READY, delivered, reason, message, user.metadata.generation)
        context.store.save_status(user, user.status)
    wanted = {user.uid for user in users if not user.deleting}
    for engine in kept.values():
        if not _end_logins(context, engine, wanted):
            delay = delay or _RETRY_SECONDS
    return delay


def _end_logins(context: Context, engine: ManagedService, wanted: Collection[str]) -> bool:
    """Drops a kept engine's logins whose ServiceUser is going or gone. True when none is left."""
    if not engine.provisioned:
        return True
    holders = passwords.user_holders(engine_of(context, engine).secrets)
    for username in (name for name, holder in holders.items() if holder not in wanted):
        if not context.driver_for(engine).drop_user(engine_of(context, engine), username):
            return False
        role = USER_ROLE + username
        retained.forget_login(context, engine, role)
        store_values(context, engine, passwords.forgetting(role))
        context.notify_changed(engine.API, Key(engine.namespace, engine.name))
    return True


def _pending(message: str) -> Refused:
    return refusal(Reason.CREDENTIAL_PENDING, message)


def _provide(
    context: Context,
    user: ServiceUser,
    service: ManagedService | None,
    older: Sequence[ServiceUser],
) -> None:
    status, name = user.status, user.spec.service_ref.name
    refuse_if_any(filter(None, [logins.identity_problem(name, user.service_uid, service)]))
    assert service is not None
    refuse_if_any([BROKERED] if service.brokered else [])
    status.service_ref = ResolvedService(name=service.name, uid=service.uid)
    if not service.provisioned:
        raise _pending("Waiting for the service to start.")
    if status.access is None:
        blueprint = context.driver_for(service).blueprint
        refuse_if_any(logins.user_problems(user, service, blueprint, older))
    wanted = user.spec.access, service.status.engine_details.get("engineUID")
    if (status.access, status.engine_uid) != wanted:
        _make_login(context, user, service)
        (status.access, status.engine_uid), status.credential_role = wanted, user.role
        context.notify_changed(service.API, Key(service.namespace, service.name))
    binding = _binding(context, user, service)
    status.secret_ref, ready = binding.status.secret_ref, binding.status.condition(READY)
    if ready is None or all(each.role != user.role for each in service.status.credentials):
        raise _pending("Delivering the credential.")
    if not binding.delivered:
        raise refusal(ready.reason, ready.message)


def _make_login(context: Context, user: ServiceUser, service: ManagedService) -> None:
    """The password is stored first, and the role is listed only once the engine has it."""
    waiting = _pending("Waiting for the service to take writes.")
    if not service.status.is_true(ServiceCondition.CONNECTIVITY_READY):
        raise waiting
    context.store.add_finalizer(user)
    # From here until it is recorded, nobody knows which grants the engine has.
    user.status.engine_uid = None
    context.store.save_status(user, user.status)
    engine, role, username = engine_of(context, service), user.role, user.spec.username
    holder = engine.secrets.get(key_of(role, "holder"))
    if holder != user.uid:
        if holder in {each.uid for each in context.store.list_by_key(ServiceUser, _key(user))}:
            raise refusal(Reason.NAME_TAKEN, f"The service already has a login {username}.")
        first = passwords.facts(role, password=passwords.generate(), holder=user.uid)
        store_values(context, service, {**passwords.forgetting(role), **first})
        engine = engine_of(context, service)
    secret = engine.secrets[key_of(role)]
    if not context.driver_for(service).ensure_user(engine, username, secret, user.spec.access):
        raise waiting
    store_values(
        context,
        service,
        passwords.facts(role, role=role, username=username, access=user.spec.access),
    )


def _key(user: ServiceUser) -> Key:
    return Key(user.namespace, user.spec.service_ref.name)


def _own_binding(context: Context, user: ServiceUser) -> ServiceBinding | None:
    bindings = context.store.list_by_key(ServiceBinding, _key(user))
    return next((b for b in bindings if b.metadata.labels.get(Label.USER_UID) == user.uid), None)


def _binding(context: Context, user: ServiceUser, service: ManagedService) -> ServiceBinding:
    store, delivery = context.store, user.spec.delivery
    if binding := _own_binding(context, user):
        if binding.spec.delivery != delivery:
            changes = {"spec": {"delivery": delivery.model_dump(by_alias=True)}}
            store.cluster.patch(binding.API, binding.name, binding.namespace, changes)
            raise _pending("Delivering the credential.")
        return binding
    if store.get_live(ServiceBinding, user.name, user.namespace):
        raise refusal(Reason.SECRET_CONFLICT, f"There is already a binding named {user.name}.")
    labels: dict[str, str] = {Label.MANAGED_BY: MANAGER, Label.USER_UID: user.uid}
    spec = BindingSpec(
        service_ref=user.spec.service_ref,
        service_uid=service.uid,
        role=user.role,
        delivery=delivery,
    )
    metadata = Metadata(name=user.name, namespace=user.namespace, labels=labels)
    return store.create(ServiceBinding(metadata=metadata, spec=spec))


def _remove(
    context: Context, user: ServiceUser, service: ManagedService | None, kept: ManagedService | None
) -> None:
    """The object stays until its login no longer works."""
    if kept and user.uid in passwords.user_holders(retained.secrets_of(context, kept)).values():
        raise refusal(Reason.DELETING, "It is removed as soon as the kept engine takes writes.")
    if service and service.uid == user.service_uid and service.placed and service.provisioned:
        engine = engine_of(context, service)
        if engine.secrets.get(key_of(user.role, "holder")) == user.uid:
            if not context.driver_for(service).drop_user(engine, user.spec.username):
                raise refusal(Reason.DELETING, "It is removed as soon as the service takes writes.")
            # The data that is being restored may have the login too.
            if any(
                each.spec.type is OperationType.RESTORE_IN_PLACE
                and each.started
                and not each.finished
                for each in context.store.list_by_key(ServiceOperation, _key(user))
            ):
                raise refusal(Reason.DELETING, "It is removed once the restore has ended.")
            store_values(context, service, passwords.forgetting(user.role))
            context.notify_changed(service.API, _key(user))
    if binding := _own_binding(context, user):
        with suppress(NotFound):
            context.store.cluster.delete(binding.API, binding.name, binding.namespace, binding.uid)
    context.store.remove_finalizer(user)
