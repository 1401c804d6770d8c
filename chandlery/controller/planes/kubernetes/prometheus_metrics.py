"""A service's metrics, from the plane's Prometheus."""

import time
from collections.abc import Iterator
from string import Template

from chandlery.adapters.prometheus import PrometheusClient
from chandlery.contract.kinds.blueprint import MetricBlueprint
from chandlery.contract.quantities import parse_bytes, parse_millicores
from chandlery.contract.rules.pressure import PRESSURE_METRICS
from chandlery.contract.telemetry import ChartPeriod, MetricChart, Metrics
from chandlery.controller.planes.interface import MetricReading
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec
from chandlery.controller.planes.kubernetes.workload import MetricQuery, Workload

_RATE_UNITS = ("per-second", "cores")
_MIN_RATE_WINDOW_SECONDS = 120


def query_current(
    prometheus: PrometheusClient, workload: Workload, instance: InstanceSpec
) -> dict[str, MetricReading]:
    """Reads the current values of the metrics that are checked against a limit."""
    watched = {pressure.metric for pressure in PRESSURE_METRICS}
    return {
        metric.key: MetricReading(values, limit)
        for metric, expression, limit in _build_expressions(workload, instance, 0)
        if metric.key in watched and (values := prometheus.query_instant(expression, "pod"))
    }


def query_history(
    prometheus: PrometheusClient, workload: Workload, instance: InstanceSpec, period: ChartPeriod
) -> Metrics:
    step = period.step_seconds
    last = int(time.time()) // step * step
    times = range(last - period.seconds, last + 1, step)
    charts = {
        metric.key: MetricChart(series=series, limit=limit)
        for metric, expression, limit in _build_expressions(workload, instance, step)
        if (series := prometheus.query_range(expression, "pod", times))
    }
    return Metrics(times=list(times), charts=charts)


def _build_expressions(
    workload: Workload, instance: InstanceSpec, step: int
) -> Iterator[tuple[MetricBlueprint, str, float | None]]:
    namespace, names = f'namespace="{instance.namespace}"', f".*{instance.name}.*"
    process = f'{{$pods,container="{workload.main_container}"}}'
    volumes = f'kubelet_volume_stats_used_bytes{{{namespace},persistentvolumeclaim=~"{names}"}}'
    storage = f'label_replace({volumes}, "pod", "$$1", "persistentvolumeclaim", "(?:data-)?(.*)")'
    size = instance.configuration
    cores, memory = parse_millicores(size.cpu) / 1000, parse_bytes(size.memory)
    queries = {
        "cpu": MetricQuery(f"container_cpu_usage_seconds_total{process}", cores),
        "memory": MetricQuery(f"container_memory_working_set_bytes{process}", memory),
        "storage": MetricQuery(storage, parse_bytes(size.storage)),
    } | workload.metric_queries(instance)
    for metric in workload.blueprint.metrics:
        query = queries[metric.key]
        value = Template(query.expression).substitute(pods=f'{namespace},pod=~"{names}"')
        if metric.unit in _RATE_UNITS:
            value = f"sum by (pod) (rate({value}[{max(step, _MIN_RATE_WINDOW_SECONDS)}s]))"
        yield metric, f"max by (pod) ({value})", query.limit
