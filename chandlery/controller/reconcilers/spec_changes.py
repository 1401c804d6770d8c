"""Accepts edits of a placed service's spec. A refused edit changes nothing in the engine."""

from dataclasses import replace

from chandlery.contract.errors import RefusedError, refusal
from chandlery.contract.kinds import ManagedService, ServiceBinding, ServiceOperation
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.kinds.operation import Execution, ExecutionWindow, OperationSpec
from chandlery.contract.kinds.service_status import PendingChange, ServiceCondition
from chandlery.contract.meta import Json, Metadata, NameRef
from chandlery.contract.names import MANAGER, Annotation, Label, derived_name
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import edits, engine_settings
from chandlery.contract.rules.placement import CatalogSnapshot
from chandlery.contract.rules.spec_fields import VERSION_FIELD
from chandlery.contract.rules.timing import edits_apply_now
from chandlery.controller.cache import ObjectKey
from chandlery.controller.context import ControllerContext
from chandlery.controller.engine_secret import load_engine
from chandlery.controller.reconcilers.backup import get_backup_policy
from chandlery.controller.reconcilers.placement import ACCEPTED_MESSAGE


def reconcile(
    context: ControllerContext, service: ManagedService, catalog: CatalogSnapshot
) -> RefusedError | None:
    """Returns what keeps an accepted spec from being `Reconciled`, if anything does."""
    status, blueprint = service.status, context.driver_for(service).blueprint
    running = status.effective_configuration
    assert running is not None
    status.fixed_parameters = edits.fixed_parameters(blueprint)
    service.set_condition(ServiceCondition.ACCEPTED, True, Reason.ACCEPTED, ACCEPTED_MESSAGE)
    try:
        bindings = context.store.list_by_key(ServiceBinding, ObjectKey.for_object(service))
        resolved = edits.validate_edit(
            service, blueprint, next(iter(catalog.planes), None), bindings
        )
    except RefusedError as refused:
        if refused.reason == Reason.PARAMETER_MUTATION_REJECTED:
            return refused
        service.set_condition(ServiceCondition.ACCEPTED, False, refused.reason, str(refused))
        return None
    status.resolved_spec = resolved
    was_backed_up = get_backup_policy(service)
    running.parameters, running.deletion_policy = resolved.parameters, resolved.deletion_policy
    if get_backup_policy(service) and not was_backed_up:
        status.backups_resumed = service.metadata.generation
    try:
        wanted = _version_changes(service, blueprint) + _apply_or_defer_settings(context, service)
        _request_operations(context, service, wanted)
    except RefusedError as refused:
        return refused
    status.accepted_generation = service.metadata.generation
    return None


def _version_changes(service: ManagedService, blueprint: Blueprint) -> list[PendingChange]:
    pins, running = service.status.pins, service.status.effective_configuration
    assert pins is not None
    assert running is not None
    upgrade = edits.upgrade_for_edit(
        service.spec.engine_version, running.engine_version, pins.plan, blueprint
    )
    return [_pending_change(service, VERSION_FIELD, *upgrade)] if upgrade else []


def _apply_or_defer_settings(
    context: ControllerContext, service: ManagedService
) -> list[PendingChange]:
    """Applies the valid settings that need no restart, and returns the rest as a pending change."""
    status, driver = service.status, context.driver_for(service)
    running, field = status.effective_configuration, f"parameters.{driver.blueprint.settings_path}"
    assert running is not None
    declared = engine_settings.declared_settings(running.parameters, driver.blueprint)
    edited = engine_settings.changed_keys(running.settings, declared)
    edited -= set(status.overridden_settings)
    if not service.provisioned:
        running.settings = declared
        return []
    definition = driver.blueprint.operation(OperationType.UPDATE_PARAMETERS)
    deferred = engine_settings.keys_needing_restart(definition, edited)
    if edited - deferred:
        immediate = engine_settings.apply_request(
            running.settings, engine_settings.build_request(declared, edited - deferred)
        )
        complete = engine_settings.apply_request(
            running.settings, engine_settings.build_request(declared, edited)
        )
        problem = _settings_problem(context, service, immediate)
        # The rest of the edit may fix the setting that is refused.
        if problem and (not deferred or _settings_problem(context, service, complete)):
            raise refusal(Reason.PARAMETER_SCHEMA_REJECTED, problem, field)
        running.settings = immediate
    request = engine_settings.build_request(declared, deferred)
    type_ = OperationType.UPDATE_PARAMETERS
    return [_pending_change(service, field, type_, request)] if deferred else []


def _settings_problem(
    context: ControllerContext, service: ManagedService, values: dict[str, str]
) -> str | None:
    engine = load_engine(context, service)
    configuration = engine.configuration.model_copy(update={"settings": values})
    try:
        return context.driver_for(service).settings_problem(
            replace(engine, configuration=configuration)
        )
    except OSError as error:  # A full disk must not keep the service's status from saying so.
        return f"The settings could not be tried: {error.strerror}."


def _pending_change(
    service: ManagedService, field: str, type_: OperationType, parameters: Json
) -> PendingChange:
    """Returns the change for an edit, reusing a pending one so that it keeps its operation."""
    for change in service.status.pending_changes:
        if (change.type, change.parameters) == (type_, parameters):
            return change
    name = derived_name(
        f"{service.name}-{type_.lower()}", f"{service.uid}/{service.metadata.generation}"
    )
    return PendingChange(operation=name, field=field, type=type_, parameters=parameters)


def _request_operations(
    context: ControllerContext, service: ManagedService, wanted: list[PendingChange]
) -> None:
    """Creates each change's operation once the status names it, or the queue would cancel it."""
    status = service.status
    operations = context.store.list_by_key(ServiceOperation, ObjectKey.for_object(service))
    retried = [op.name for op in operations if op.finished and op.name == service.spec.retry]
    retry = {"operation": derived_name(f"{service.name}-retry", f"{service.spec.retry}")}
    wanted = [
        change.model_copy(update=retry) if change.operation in retried else change
        for change in wanted
    ]
    recorded, status.pending_changes = status.pending_changes, wanted
    _report_pending_changes(service)
    for change in wanted:
        operation = next((op for op in operations if op.name == change.operation), None)
        if operation and operation.finished:
            message = (
                f"{operation.status.message} To try again, set spec.retry to {operation.name}."
            )
            raise refusal(operation.status.reason, message, change.field)
        if change not in recorded:
            context.notify_changed(service.API, ObjectKey.for_object(service))
        elif operation is None and not _lacks_window(service):
            context.store.create_if_missing(_build_operation(service, change))


def _lacks_window(service: ManagedService) -> bool:
    return service.window is None and not edits_apply_now(service)


def _report_pending_changes(service: ManagedService) -> None:
    fields = " and ".join(f"spec.{change.field}" for change in service.status.pending_changes)
    if not fields:
        service.status.remove_condition(ServiceCondition.CHANGES_PENDING)
        return
    reason, detail = Reason.PENDING_COMMIT, "waits for its operation"
    if _lacks_window(service):
        reason = Reason.MAINTENANCE_WINDOW_REQUIRED
        detail = "needs a maintenance window, or maintenance.applyImmediately"
    message = f"The edit of {fields} {detail}."
    service.set_condition(ServiceCondition.CHANGES_PENDING, True, reason, message)


def _build_operation(service: ManagedService, change: PendingChange) -> ServiceOperation:
    immediate = edits_apply_now(service)
    return ServiceOperation(
        metadata=Metadata(
            name=change.operation,
            namespace=service.namespace,
            labels={Label.MANAGED_BY: MANAGER},
            annotations={Annotation.REASON: f"spec.{change.field} was edited."},
        ),
        spec=OperationSpec(
            service_ref=NameRef(name=service.name),
            service_uid=service.uid,
            type=change.type,
            idempotency_key=change.operation,
            parameters=change.parameters,
            execution=Execution(
                window=ExecutionWindow.IMMEDIATE if immediate else ExecutionWindow.NEXT_PLAN_WINDOW
            ),
        ),
    )
