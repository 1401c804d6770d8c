"""A service's metrics, from the plane's Prometheus."""

import time
from collections.abc import Iterator
from string import Template

from chandlery.adapters.prometheus import Prometheus
from chandlery.contract.kinds.blueprint import Metric
from chandlery.contract.quantities import parse_bytes, parse_millicores
from chandlery.contract.rules.pressure import WATCHED
from chandlery.contract.telemetry import Chart, Metrics, Period
from chandlery.controller.planes.interface import Reading
from chandlery.controller.planes.kubernetes.site import Site
from chandlery.controller.planes.kubernetes.workload import Query, Workload

_RATES = ("per-second", "cores")
_LEAST_WINDOW_SECONDS = 120


def readings(prometheus: Prometheus, workload: Workload, site: Site) -> dict[str, Reading]:
    """Only those that are watched against a limit."""
    watched = {each.metric for each in WATCHED}
    return {
        metric.key: Reading(found, limit)
        for metric, expression, limit in _expressions(workload, site, 0)
        if metric.key in watched and (found := prometheus.query_instant(expression, "pod"))
    }


def history(prometheus: Prometheus, workload: Workload, site: Site, period: Period) -> Metrics:
    step = period.step_seconds
    last = int(time.time()) // step * step
    times = range(last - period.seconds, last + 1, step)
    charts = {
        metric.key: Chart(series=found, limit=limit)
        for metric, expression, limit in _expressions(workload, site, step)
        if (found := prometheus.query_range(expression, "pod", times))
    }
    return Metrics(times=list(times), charts=charts)


def _expressions(
    workload: Workload, site: Site, step: int
) -> Iterator[tuple[Metric, str, float | None]]:
    namespace, names = f'namespace="{site.namespace}"', f".*{site.name}.*"
    process = f'{{$pods,container="{workload.main_container}"}}'
    volumes = f'kubelet_volume_stats_used_bytes{{{namespace},persistentvolumeclaim=~"{names}"}}'
    queries = {
        "cpu": Query(
            f"container_cpu_usage_seconds_total{process}",
            parse_millicores(site.configuration.cpu) / 1000,
        ),
        "memory": Query(
            f"container_memory_working_set_bytes{process}", parse_bytes(site.configuration.memory)
        ),
        "storage": Query(
            f'label_replace({volumes}, "pod", "$$1", "persistentvolumeclaim", "(?:data-)?(.*)")',
            parse_bytes(site.configuration.storage),
        ),
    } | workload.metric_queries(site)
    for metric in workload.blueprint.metrics:
        query = queries[metric.key]
        value = Template(query.expression).substitute(pods=f'{namespace},pod=~"{names}"')
        if metric.unit in _RATES:
            value = f"sum by (pod) (rate({value}[{max(step, _LEAST_WINDOW_SECONDS)}s]))"
        yield metric, f"max by (pod) ({value})", query.limit
