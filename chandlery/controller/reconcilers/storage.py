"""Has the driver keep an engine within its storage, and reports a block in its service's status."""

from contextlib import suppress
from functools import partial

from chandlery.contract.errors import ChandleryError
from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.service_status import ServiceCondition, StorageAccess, StorageBlock
from chandlery.contract.meta import utc_now
from chandlery.contract.names import Annotation
from chandlery.contract.quantities import parse_bytes
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import storage_blocks
from chandlery.controller.cache import ObjectKey
from chandlery.controller.context import ControllerContext
from chandlery.controller.engine_secret import load_engine
from chandlery.controller.events import emit_event
from chandlery.controller.planes.interface import Engine

_RELEASED_MESSAGE = "The service has room again, and takes writes."


def reconcile(context: ControllerContext, service: ManagedService, engine: Engine) -> None:
    """Records the engine's block, and passes on a request for a clean-up. The caller saves."""
    limits = context.driver_for(service).storage_limits
    if limits is None or not service.provisioned:
        return
    before, block = service.status.storage_block, _watch(context, service, engine)
    if service.cleanup_requested:
        # The request stays until it has taken effect, so a restart cannot lose it.
        if storage_blocks.cleanup_problem(block, utc_now()):
            context.store.remove_annotation(service, Annotation.CLEAN_UP)
        else:
            limits.start_cleanup(engine)
    service.status.storage_block = block
    if block:
        message = storage_blocks.describe_block(block, parse_bytes(engine.configuration.storage))
        service.set_condition(ServiceCondition.STORAGE_BLOCKED, True, block.cause, message)
        is_locked = block.access is StorageAccess.LOCKED
        if before is None or (is_locked and before.access is not StorageAccess.LOCKED):
            reason = Reason.LOGINS_BLOCKED if is_locked else Reason.WRITES_BLOCKED
            emit_event(context, service, reason, message, block.since.isoformat(), warning=True)
    elif before:
        service.set_condition(
            ServiceCondition.STORAGE_BLOCKED, False, Reason.WITHIN_LIMIT, _RELEASED_MESSAGE
        )
        event_key = before.since.isoformat()
        emit_event(context, service, Reason.WRITES_ALLOWED, _RELEASED_MESSAGE, event_key)


def watch_unmanaged(context: ControllerContext, service: ManagedService) -> None:
    """Watches the engine of a service that is being deleted, or that is retained.

    Nobody can ask for a clean-up of such an engine, so a locked one gets them as they fall due.
    """
    if service.provisioned and (limits := context.driver_for(service).storage_limits):
        with suppress(ChandleryError, OSError):
            engine = load_engine(context, service)
            block = _watch(context, service, engine)
            is_locked = block is not None and block.access is StorageAccess.LOCKED
            if service.retained and is_locked:
                limits.start_cleanup(engine)


def _watch(
    context: ControllerContext, service: ManagedService, engine: Engine
) -> StorageBlock | None:
    limits = context.driver_for(service).storage_limits
    assert limits is not None
    return limits.watch(
        engine, partial(context.enqueue, ManagedService.API, ObjectKey.for_object(service))
    )
