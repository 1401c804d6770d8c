"""Finds conflicts between a new request and its service's unfinished operations."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from chandlery.contract.errors import Problem
from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.kinds.operation import Decision, OperationSpec
from chandlery.contract.meta import Json
from chandlery.contract.quantities import QuantityError
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.memory_limits import configuration_after_request, memory_problems
from chandlery.contract.rules.operation_validation import request_problems
from chandlery.contract.rules.operations import operation_title
from chandlery.contract.rules.preconditions import SIZE_PARAMETERS
from chandlery.core.mirror.models import Operation
from services.problems import LinkedProblem

# Doing one of these both now and in the maintenance window is not a duplicate.
_REPEATABLE_TYPES = (
    OperationType.BACKUP,
    OperationType.ROTATE_CREDENTIALS,
    OperationType.SWITCHOVER,
    OperationType.FAILOVER,
)


def duplicate_request_problems(
    spec: OperationSpec, unfinished: Iterable[Operation]
) -> Iterator[Problem]:
    """Yields a problem that names the request that already asks for the same, if there is one."""
    requests = filter_open_requests(unfinished)
    first = next((row for row in requests if is_duplicate_request(row, spec)), None)
    if first is None:
        return
    if first.resource.started:
        state = "is running."
    else:
        waits = "waits for approval" if first.awaits_decision else "waits to start"
        state = f"{waits}. To ask differently, withdraw it first."
    title = operation_title(first.resource.spec)
    message = f"“{title}” was already requested as {first.name}, and {state}"
    yield _link_to_operation(first, Problem(Reason.OPERATION_CONFLICT, message))


def queued_conflict_problems(
    spec: OperationSpec,
    service: ManagedService,
    blueprint: Blueprint,
    unfinished: Iterable[Operation],
) -> Iterator[Problem]:
    """Yields what would keep a valid request from running after one that is waiting now."""
    current = service.status.effective_configuration
    assert current is not None
    for row in filter_open_requests(unfinished):
        waiting = row.resource.spec
        if row.resource.started or request_problems(waiting, service, blueprint):
            continue
        before = configuration_after_request(current, waiting.type, waiting.parameters)
        after = configuration_after_request(before, spec.type, spec.parameters)
        for problem in memory_problems(before, after, blueprint):
            title = operation_title(waiting)
            message = f"“{title}” ({row.name}) is waiting. After it, {problem.message}"
            yield _link_to_operation(row, replace(problem, message=message))


def filter_open_requests(unfinished: Iterable[Operation]) -> Iterator[Operation]:
    """Leaves out withdrawn and rejected requests, whose phase may not show that yet."""
    for row in unfinished:
        if not (row.resource.withdrawn or row.resource.decision is Decision.REJECTED):
            yield row


def is_duplicate_request(row: Operation, spec: OperationSpec) -> bool:
    existing = row.resource.spec
    if existing.type is not spec.type:
        return False
    if existing.restore and existing.restore.target and spec.restore and spec.restore.target:
        return existing.restore.target.name == spec.restore.target.name
    # A backup that has started lacks what was written since.
    if spec.type is OperationType.BACKUP and row.resource.started:
        return False
    if spec.type in _REPEATABLE_TYPES and existing.execution.window != spec.execution.window:
        return False
    return _with_parsed_sizes(existing.parameters) == _with_parsed_sizes(spec.parameters)


def _with_parsed_sizes(parameters: Json) -> Json:
    parsed = dict(parameters)
    for key in parameters.keys() & SIZE_PARAMETERS.keys():
        with suppress(QuantityError):
            parsed[key] = SIZE_PARAMETERS[key].parse(parameters[key])
    return parsed


def _link_to_operation(row: Operation, problem: Problem) -> Problem:
    return LinkedProblem(
        problem.reason, problem.message, problem.field, row.get_absolute_url(), "Open that request"
    )
