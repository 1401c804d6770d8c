"""Takes a service from stored to placed to running, and keeps its status true."""

import json
from datetime import timedelta

from adapters.kube.errors import KubeError
from contract.errors import ChandleryError, Refused, refuse_if_any
from contract.kinds import ManagedService, ServiceBackup
from contract.kinds.service_status import ServiceCondition
from contract.names import digest
from contract.reasons import Reason
from contract.rules import acceptance
from runtime.cache import Key
from runtime.context import AT_REST, EVENTUALLY, SOON, Context
from runtime.reconcile import deletion, health
from runtime.reconcile.engine_secret import engine_of
from runtime.reconcile.placement import place

_HEARTBEAT = timedelta(minutes=1)


def reconcile(context: Context, key: Key) -> float | None:
    service = context.store.get(ManagedService, key.name, key.namespace)
    if service is None or not context.runs(service):
        return None
    if service.deleting:
        return deletion.step(context, service)
    if not service.placed:
        place(context, service)
        if not service.placed:
            return EVENTUALLY
    return _converge(context, service)


def _converge(context: Context, service: ManagedService) -> float:
    status = service.status
    refused_edit = _review_edits(context, service)
    assert status.effective_configuration is not None
    status.accepted_revision = digest(
        json.dumps(status.effective_configuration.to_json(), sort_keys=True)
    )
    status.last_observed_at = context.heartbeat(status.last_observed_at, _HEARTBEAT)
    try:
        observation = context.driver_for(service).converge(engine_of(context, service))
    except KubeError:
        raise
    except Exception as error:
        known = isinstance(error, ChandleryError)
        health.record_failure(service, str(error) if known else health.UNEXPECTED)
        context.store.save_status(service, status)
        raise
    backups = context.store.of_service(ServiceBackup, Key(service.namespace, service.name))
    health.record_backups(service, backups, context.plane.backup_store_problem())
    health.record(service, observation, refused_edit)
    context.store.save_status(service, status)
    return SOON if observation.missing else AT_REST


def _review_edits(context: Context, service: ManagedService) -> Refused | None:
    """Judges the spec by the pinned plan. What it refuses changes nothing in the engine."""
    status, blueprint = service.status, context.driver_for(service).blueprint
    current = status.effective_configuration
    assert status.pins is not None
    assert current is not None
    try:
        asked = acceptance.resolve(service.spec, status.pins.plan, blueprint)
    except Refused as refusal:
        service.report(ServiceCondition.ACCEPTED, False, refusal.reason, str(refusal))
        return None
    service.report(
        ServiceCondition.ACCEPTED, True, Reason.ACCEPTED, "The plan allows this service."
    )
    current.deletion_policy = asked.deletion_policy
    try:
        refuse_if_any(acceptance.mutation_problems(current.parameters, asked.parameters, blueprint))
    except Refused as refusal:
        return refusal
    status.accepted_generation = service.metadata.generation
    return None
