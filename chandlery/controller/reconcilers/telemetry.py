"""Reads each running engine's metrics, and warns as it nears a limit."""

from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.blueprint import MetricBlueprint
from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.contract.quantities import format_bytes
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import pressure
from chandlery.controller.context import ControllerContext
from chandlery.controller.engine_secret import load_engine
from chandlery.controller.events import emit_event
from chandlery.controller.planes.interface import MetricReading


def reconcile(context: ControllerContext, service: ManagedService) -> None:
    """Samples the metrics if due. It needs no requeue: the service's is frequent enough."""
    if service.deleting or not service.provisioned:
        return
    if service.hibernated:
        service.status.remove_condition(ServiceCondition.CONNECTION_PRESSURE)
        context.store.save_status(service, service.status)
    if service.hibernated or not context.recorder.is_due(service.uid):
        return
    driver = context.driver_for(service)
    readings = driver.read_metrics(load_engine(context, service))
    metrics = {metric.key: metric for metric in driver.blueprint.metrics}
    for watched in pressure.PRESSURE_METRICS:
        if (reading := readings.get(watched.metric)) and reading.limit:
            _update_pressure_condition(context, service, watched, metrics[watched.metric], reading)
    context.store.save_status(service, service.status)
    context.recorder.record(service.uid, driver.blueprint.metrics, readings)


def _update_pressure_condition(
    context: ControllerContext,
    service: ManagedService,
    watched: pressure.PressureMetric,
    metric: MetricBlueprint,
    reading: MetricReading,
) -> None:
    assert reading.limit is not None
    warnings = pressure.pressure_warnings(service)
    before = next((warning.level for warning in warnings if warning.watched is watched), 0)
    level = pressure.pressure_level(max(reading.by_member.values()), reading.limit, before)
    limit = format_bytes(int(reading.limit)) if metric.unit == "bytes" else f"{reading.limit:g}"
    if not level:
        message = f"{metric.title}: well within {limit}."
        service.set_condition(watched.condition, False, Reason.WITHIN_LIMIT, message)
        return
    message = f"{metric.title}: {level}% of {limit} has been reached. {metric.remedy}"
    service.set_condition(watched.condition, True, pressure.PRESSURE_LEVELS[level], message)
    if level > before:
        event_key = f"{metric.key}/{service.metadata.resource_version}"
        emit_event(context, service, Reason.NEAR_LIMIT, message, event_key, warning=True)
