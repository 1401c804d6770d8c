"""Takes in edits of a placed service's spec. What is refused changes nothing in the engine."""

from contextlib import suppress

from adapters.kube.errors import AlreadyExists
from contract.errors import Refused, refusal
from contract.kinds import ManagedService, ServiceOperation
from contract.kinds.operation import Execution, ExecutionWindow, OperationSpec
from contract.kinds.service_status import PendingChange, ServiceCondition
from contract.meta import Metadata, NameRef
from contract.names import MANAGER, Annotation, Label, derived_name
from contract.reasons import Reason
from contract.rules import edits
from contract.rules.placement import Catalog
from contract.rules.spellings import VERSION
from runtime.cache import Key
from runtime.context import Context
from runtime.reconcile.placement import ALLOWED


def review(context: Context, service: ManagedService, catalog: Catalog) -> Refused | None:
    """Returns what keeps an accepted spec from being `Reconciled`, if anything does."""
    status, blueprint = service.status, context.driver_for(service).blueprint
    running = status.effective_configuration
    assert running is not None
    status.fixed_parameters = edits.fixed_parameters(blueprint)
    service.report(ServiceCondition.ACCEPTED, True, Reason.ACCEPTED, ALLOWED)
    try:
        resolved = edits.review(service, blueprint, next(iter(catalog.planes), None))
    except Refused as refused:
        if refused.reason == Reason.PARAMETER_MUTATION_REJECTED:
            return refused
        service.report(ServiceCondition.ACCEPTED, False, refused.reason, str(refused))
        return None
    status.resolved_spec = resolved
    running.parameters, running.deletion_policy = resolved.parameters, resolved.deletion_policy
    if unmet := _request_upgrade(context, service, running.engine_version):
        return unmet
    status.accepted_generation = service.metadata.generation
    return None


def _request_upgrade(context: Context, service: ManagedService, running: str) -> Refused | None:
    status, asked = service.status, service.spec.engine_version
    assert status.pins is not None
    upgrade = edits.upgrade_for(asked, running, status.pins.plan)
    if upgrade is None:
        status.pending_changes = []
        return None
    type_, parameters = upgrade
    name = derived_name(
        f"{service.name}-{type_.lower()}", f"{service.uid}/{asked}/{status.pins.plan.revision}"
    )
    status.pending_changes = [PendingChange(operation=name, field=VERSION)]
    known = context.store.under(ServiceOperation, Key(service.namespace, service.name))
    if operation := next((each for each in known if each.name == name), None):
        outcome = operation.status
        return refusal(outcome.reason, outcome.message, VERSION) if operation.final else None
    request = ServiceOperation(
        metadata=Metadata(
            name=name,
            namespace=service.namespace,
            labels={Label.MANAGED_BY: MANAGER},
            annotations={Annotation.REASON: f"engineVersion was edited to {asked}."},
        ),
        spec=OperationSpec(
            service_ref=NameRef(name=service.name),
            service_uid=service.uid,
            type=type_,
            idempotency_key=name,
            parameters=parameters,
            execution=Execution(window=ExecutionWindow.NEXT_PLAN_WINDOW),
        ),
    )
    with suppress(AlreadyExists):
        context.store.create(request)
    return None
