"""Gives each ServiceUser its login in the engine, and a binding that delivers it."""

from collections.abc import Collection, Sequence

from chandlery.contract.errors import RefusedError, refusal, refuse_if_any
from chandlery.contract.kinds import ManagedService, ServiceBinding, ServiceOperation, ServiceUser
from chandlery.contract.kinds.binding import READY, BindingSpec, ResolvedService
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.contract.meta import Metadata
from chandlery.contract.names import MANAGER, USER_ROLE_PREFIX, Label
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import logins
from chandlery.contract.rules.operations import BROKERED_PROBLEM
from chandlery.controller import passwords
from chandlery.controller.cache import ObjectKey
from chandlery.controller.context import REQUEUE_SOON, ControllerContext
from chandlery.controller.engine_secret import load_engine, patch_engine_secret
from chandlery.controller.passwords import secret_key
from chandlery.controller.reconcilers import retained_engines

_RETRY_SECONDS = 3.0


def reconcile(context: ControllerContext, key: ObjectKey) -> float | None:
    service = context.store.get_service(key)
    if context.is_on_other_plane(service):
        return None
    older: list[ServiceUser] = []
    users = context.store.list_by_key(ServiceUser, key)
    retained = retained_engines.list_engines(context, key)
    delay = None
    for user in sorted(users, key=lambda user: not user.status.access):
        try:
            engine = retained.get(user.service_uid or "")
            if user.deleting:
                _finalize(context, user, service, engine)
                continue
            if engine:
                raise retained_engines.unmanaged_error(
                    service, "This login works until its user is deleted."
                )
            _reconcile_user(context, user, service, older)
            reason, message = Reason.CREDENTIAL_DELIVERED.value, "The user can log in."
        except RefusedError as refused:
            reason, message = refused.reason, str(refused)
        if service and user.service_uid == service.uid and user.status.access:
            older.append(user)
        serving = service and service.status.is_true(ServiceCondition.CONNECTIVITY_READY)
        if serving and reason in (Reason.CREDENTIAL_PENDING, Reason.DELETING):
            delay = REQUEUE_SOON
        delivered = reason == Reason.CREDENTIAL_DELIVERED
        user.status.set_condition(READY, delivered, reason, message, user.metadata.generation)
        context.store.save_status(user, user.status)
    wanted = {user.uid for user in users if not user.deleting}
    for engine in retained.values():
        if not _drop_orphaned_logins(context, engine, wanted):
            delay = delay or _RETRY_SECONDS
    return delay


def _drop_orphaned_logins(
    context: ControllerContext, engine: ManagedService, wanted: Collection[str]
) -> bool:
    """Drops a retained engine's logins whose ServiceUser is deleted. True when none is left."""
    if not engine.provisioned:
        return True
    owners = passwords.user_uids_by_username(load_engine(context, engine).secrets)
    for username in (name for name, owner in owners.items() if owner not in wanted):
        if not context.driver_for(engine).logins.drop_user(load_engine(context, engine), username):
            return False
        role = USER_ROLE_PREFIX + username
        retained_engines.remove_login(context, engine, role)
        patch_engine_secret(context, engine, passwords.login_removal_patch(role))
        context.notify_changed(engine.API, ObjectKey.for_object(engine))
    return True


def require_login_service(
    name: str, uid: str | None, service: ManagedService | None
) -> ManagedService:
    """Returns the service that a user or a policy names. Raises if its logins cannot be managed."""
    refuse_if_any(filter(None, [logins.service_ref_problem(name, uid, service)]))
    assert service is not None
    if service.brokered:
        raise RefusedError(BROKERED_PROBLEM)
    return service


def _pending_error(message: str) -> RefusedError:
    return refusal(Reason.CREDENTIAL_PENDING, message)


def _reconcile_user(
    context: ControllerContext,
    user: ServiceUser,
    service: ManagedService | None,
    older: Sequence[ServiceUser],
) -> None:
    status = user.status
    service = require_login_service(user.spec.service_ref.name, user.service_uid, service)
    status.service_ref = ResolvedService(name=service.name, uid=service.uid)
    if not service.provisioned:
        raise _pending_error("Waiting for the service to start.")
    if status.access is None:
        blueprint = context.driver_for(service).blueprint
        refuse_if_any(logins.user_problems(user, service, blueprint, older))
    wanted = user.spec.access, service.status.engine_details.get("engineUID")
    if (status.access, status.engine_uid) != wanted:
        _ensure_login(context, user, service)
        (status.access, status.engine_uid), status.credential_role = wanted, user.role
        context.notify_changed(service.API, ObjectKey.for_object(service))
    binding = _ensure_binding(context, user, service)
    status.secret_ref, ready = binding.status.secret_ref, binding.status.condition(READY)
    if ready is None or all(login.role != user.role for login in service.status.credentials):
        raise _pending_error("Delivering the credential.")
    if not binding.delivered:
        raise refusal(ready.reason, ready.message)


def _ensure_login(context: ControllerContext, user: ServiceUser, service: ManagedService) -> None:
    """Creates the login. Stores its password first, and lists its role once the engine has it."""
    waiting = _pending_error("Waiting for the service to take writes.")
    if not service.status.is_true(ServiceCondition.CONNECTIVITY_READY):
        raise waiting
    context.store.add_finalizer(user)
    # From here until it is recorded, nobody knows which grants the engine has.
    user.status.engine_uid = None
    context.store.save_status(user, user.status)
    engine, role, username = load_engine(context, service), user.role, user.spec.username
    owner = engine.secrets.get(secret_key(role, "holder"))
    if owner != user.uid:
        users = context.store.list_by_key(ServiceUser, _service_key(user))
        if owner in {other.uid for other in users}:
            raise refusal(Reason.NAME_TAKEN, f"The service already has a login {username}.")
        entries = passwords.login_entries(role, password=passwords.generate(), holder=user.uid)
        patch_engine_secret(context, service, {**passwords.login_removal_patch(role), **entries})
        engine = load_engine(context, service)
    password = engine.secrets[secret_key(role)]
    if not context.driver_for(service).logins.ensure_user(
        engine, username, password, user.spec.access
    ):
        raise waiting
    entries = passwords.login_entries(role, role=role, username=username, access=user.spec.access)
    patch_engine_secret(context, service, entries)


def _service_key(user: ServiceUser) -> ObjectKey:
    return ObjectKey(user.namespace, user.spec.service_ref.name)


def _find_binding(context: ControllerContext, user: ServiceUser) -> ServiceBinding | None:
    for binding in context.store.list_by_key(ServiceBinding, _service_key(user)):
        if binding.metadata.labels.get(Label.USER_UID) == user.uid:
            return binding
    return None


def _ensure_binding(
    context: ControllerContext, user: ServiceUser, service: ManagedService
) -> ServiceBinding:
    store, delivery = context.store, user.spec.delivery
    if binding := _find_binding(context, user):
        if binding.spec.delivery != delivery:
            changes = {"spec": {"delivery": delivery.model_dump(by_alias=True)}}
            store.cluster.patch(binding.API, binding.name, binding.namespace, changes)
            raise _pending_error("Delivering the credential.")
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


def _finalize(
    context: ControllerContext,
    user: ServiceUser,
    service: ManagedService | None,
    retained: ManagedService | None,
) -> None:
    """Drops the login, and removes the finalizer only once the login no longer works."""
    secrets = retained_engines.read_secrets(context, retained) if retained else {}
    if user.uid in passwords.user_uids_by_username(secrets).values():
        raise refusal(Reason.DELETING, "The user is removed once the retained engine takes writes.")
    if service and service.uid == user.service_uid and service.placed and service.provisioned:
        engine = load_engine(context, service)
        if engine.secrets.get(secret_key(user.role, "holder")) == user.uid:
            if not context.driver_for(service).logins.drop_user(engine, user.spec.username):
                raise refusal(Reason.DELETING, "The user is removed once the service takes writes.")
            # The data that is being restored may have the login too.
            if any(
                op.spec.type is OperationType.RESTORE_IN_PLACE and op.started and not op.finished
                for op in context.store.list_by_key(ServiceOperation, _service_key(user))
            ):
                raise refusal(Reason.DELETING, "The user is removed once the restore has ended.")
            patch_engine_secret(context, service, passwords.login_removal_patch(user.role))
            context.notify_changed(service.API, _service_key(user))
    if binding := _find_binding(context, user):
        context.store.delete_if_exists(binding.API, binding.name, binding.namespace, binding.uid)
    context.store.remove_finalizer(user)
