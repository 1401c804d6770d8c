"""Requests each policy's rotations as they fall due, and follows them."""

from collections.abc import Sequence

from chandlery.contract.errors import RefusedError, refusal, refuse_if_any
from chandlery.contract.kinds import ManagedService, ServiceCredentialPolicy, ServiceOperation
from chandlery.contract.kinds.binding import READY
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.kinds.operation import OperationPhase, OperationSpec
from chandlery.contract.meta import Metadata, NameRef, utc_now
from chandlery.contract.names import EXISTING_ROLE_PREFIX, MANAGER, Annotation, Label, digest
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import logins
from chandlery.contract.rules.operations import availability_problem
from chandlery.contract.rules.preconditions import ROLE_PARAMETER
from chandlery.controller import passwords
from chandlery.controller.cache import ObjectKey
from chandlery.controller.context import REQUEUE_SOON, ControllerContext
from chandlery.controller.engine_secret import patch_engine_secret
from chandlery.controller.reconcilers.user import require_login_service

Policy = ServiceCredentialPolicy
_READY_REASONS = (Reason.SCHEDULED, Reason.ROTATED)
_OPERATION_HISTORY_LIMIT = 20
# Statuses store this text, and it is compared, so it must not change.
_OPERATION_DELETED_MESSAGE = "Its operation was deleted before its outcome was seen."


def reconcile(context: ControllerContext, key: ObjectKey) -> float | None:
    service = context.store.get_service(key)
    if context.is_on_other_plane(service):
        return None
    operations = context.store.list_by_key(ServiceOperation, key)
    accepted: list[Policy] = []
    delay = None
    # Of two made in one second, the one that was accepted stays the older.
    policies = context.store.list_by_key(Policy, key)
    for policy in sorted(policies, key=lambda policy: policy.status.credential_role is None):
        status = policy.status
        try:
            progress = _track_rotation(context, policy, operations)
            _accept_policy(context, policy, service, accepted)
            assert service is not None
            accepted.append(policy)
            reason, message = progress or _schedule_rotation(context, policy, service)
        except RefusedError as refused:
            status.next_rotation_at = None
            reason, message = refused.reason, str(refused)
        status.set_condition(
            READY, reason in _READY_REASONS, reason, message, policy.metadata.generation
        )
        context.store.save_status(policy, status)
        if reason == Reason.ROTATING:
            delay = REQUEUE_SOON
    if service and service.placed and service.provisioned and not service.deleting:
        _remove_orphaned_roles(context, service, operations)
    return delay


def _accept_policy(
    context: ControllerContext,
    policy: Policy,
    service: ManagedService | None,
    older: Sequence[Policy],
) -> None:
    spec = policy.spec
    service = require_login_service(spec.service_ref.name, spec.service_uid, service)
    if not service.status.credentials:
        raise refusal(Reason.SERVICE_NOT_READY, "Waiting for the service to start.")
    blueprint = context.driver_for(service).blueprint
    refuse_if_any(logins.policy_problems(policy, service, blueprint, older))
    policy.status.credential_role = policy.role
    if (existing := spec.existing_user) and not _service_has_role(policy, service):
        entries = passwords.login_entries(policy.role, role=policy.role, **existing.model_dump())
        patch_engine_secret(context, service, entries)


def _service_has_role(policy: Policy, service: ManagedService) -> bool:
    return any(login.role == policy.role for login in service.status.credentials)


def _operation_name(policy: Policy, sequence: int) -> str:
    return f"credential-{digest(policy.uid, 12)}-{sequence}"


def _track_rotation(
    context: ControllerContext, policy: Policy, operations: Sequence[ServiceOperation]
) -> tuple[str, str] | None:
    """Returns the reason and message of the policy's active rotation, or None if it has none."""
    status = policy.status
    # An operation may have been made just before a crash, and not been recorded.
    next_name = _operation_name(policy, status.sequence + 1)
    if status.active_operation is None and any(op.name == next_name for op in operations):
        status.sequence, status.active_operation = status.sequence + 1, NameRef(name=next_name)
    if status.active_operation is None:
        return None
    name = status.active_operation.name
    operation = next((op for op in operations if op.name == name), None)
    operation = operation or context.store.get_live(ServiceOperation, name, policy.namespace)
    if operation and not operation.finished:
        waiting = operation.status.phase not in (None, OperationPhase.RUNNING)
        reason = Reason.ROTATION_PENDING if waiting else Reason.ROTATING
        return reason, operation.status.message or "A rotation has been requested."
    status.last_operation, status.active_operation = status.active_operation, None
    status.last_attempt_at = (operation and operation.status.completed_at) or utc_now()
    if operation and operation.status.phase is OperationPhase.SUCCEEDED:
        status.last_rotation_at, status.last_failure = status.last_attempt_at, ""
    else:
        status.last_failure = operation.status.message if operation else _OPERATION_DELETED_MESSAGE
    return None


def _schedule_rotation(
    context: ControllerContext, policy: Policy, service: ManagedService
) -> tuple[str, str]:
    status = policy.status
    status.next_rotation_at = None if policy.spec.paused else logins.next_rotation(policy)
    if status.next_rotation_at is None:
        return Reason.PAUSED, "The policy requests no rotation until it is resumed."
    if status.next_rotation_at <= utc_now():
        if availability_problem(OperationType.ROTATE_CREDENTIALS, service):
            return Reason.SERVICE_NOT_READY, "A rotation is due, and waits for the service."
        if _service_has_role(policy, service):
            _request_rotation(context, policy, service)
        return Reason.ROTATING, "A rotation has been requested."
    if status.last_failure == _OPERATION_DELETED_MESSAGE:
        message = "The last rotation's operation was deleted before its outcome was seen."
        return Reason.OPERATION_RECEIPT_MISSING, message
    if status.last_failure:
        first = policy.spec.existing_user and status.last_rotation_at is None
        reason = Reason.INITIALIZATION_RETRY_PENDING if first else Reason.ROTATION_FAILED
        return reason, f"The last rotation did not succeed. {status.last_failure}"
    if status.last_rotation_at:
        return Reason.ROTATED, "The last rotation succeeded."
    return Reason.SCHEDULED, "The first rotation is scheduled."


def _request_rotation(context: ControllerContext, policy: Policy, service: ManagedService) -> None:
    status, name = policy.status, _operation_name(policy, policy.status.sequence + 1)
    interval = logins.format_interval(policy.spec.rotation_interval_seconds)
    operation = ServiceOperation(
        metadata=Metadata(
            name=name,
            namespace=policy.namespace,
            labels={Label.MANAGED_BY: MANAGER, Label.POLICY_UID: policy.uid},
            annotations={
                Annotation.REASON: f"The policy {policy.name} rotates it every {interval}."
            },
        ),
        spec=OperationSpec(
            service_ref=policy.spec.service_ref,
            service_uid=service.uid,
            type=OperationType.ROTATE_CREDENTIALS,
            idempotency_key=name,
            parameters={ROLE_PARAMETER: policy.role},
        ),
    )
    context.store.create_if_missing(operation)
    status.sequence, status.active_operation = status.sequence + 1, NameRef(name=name)
    status.next_rotation_at = None
    if status.sequence > _OPERATION_HISTORY_LIMIT:
        oldest = _operation_name(policy, status.sequence - _OPERATION_HISTORY_LIMIT)
        context.store.delete_if_exists(ServiceOperation.API, oldest, policy.namespace)


def _remove_orphaned_roles(
    context: ControllerContext, service: ManagedService, operations: Sequence[ServiceOperation]
) -> None:
    """Forgets the roles of deleted policies. The login stays in the engine, with its password."""
    key = ObjectKey.for_object(service)
    in_use = {policy.role for policy in context.store.list_by_key(Policy, key)} | {
        op.status.result.get(ROLE_PARAMETER) for op in operations if op.started and not op.finished
    }
    for login in service.status.credentials:
        if login.role.startswith(EXISTING_ROLE_PREFIX) and login.role not in in_use:
            patch_engine_secret(context, service, passwords.login_removal_patch(login.role))
            context.notify_changed(service.API, key)
