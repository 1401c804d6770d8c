"""A client for Prometheus' query API."""

import math
from dataclasses import dataclass

import urllib3
from pydantic import AliasPath, BaseModel, Field, ValidationError

from chandlery.contract.errors import ChandleryError

_POOL = urllib3.PoolManager(timeout=urllib3.Timeout(connect=2, read=5), retries=False)


class PrometheusSeries(BaseModel):
    metric: dict[str, str]
    value: tuple[float, float] = (0, math.nan)
    values: list[tuple[float, float]] = []


class _QueryResponse(BaseModel):
    status: str
    error: str = ""
    result: list[PrometheusSeries] = Field([], validation_alias=AliasPath("data", "result"))


@dataclass(frozen=True)
class PrometheusClient:
    url: str

    def query_instant(self, expression: str, by: str) -> dict[str, float]:
        results = self._request("query", query=expression)
        values = {series.metric.get(by, ""): series.value[1] for series in results}
        return {key: value for key, value in values.items() if math.isfinite(value)}

    def query_range(self, expression: str, by: str, times: range) -> dict[str, list[float | None]]:
        span = {"start": str(times[0]), "end": str(times[-1]), "step": str(times.step)}
        series = {}
        for result in self._request("query_range", query=expression, **span):
            samples = {at: round(value, 3) for at, value in result.values}
            series[result.metric.get(by, "")] = [
                samples[at] if math.isfinite(samples.get(at, math.nan)) else None for at in times
            ]
        return dict(sorted(series.items()))

    def _request(self, route: str, **fields: str) -> list[PrometheusSeries]:
        try:
            response = _POOL.request("GET", f"{self.url.rstrip('/')}/api/v1/{route}", fields=fields)
        except (urllib3.exceptions.HTTPError, ValueError) as error:
            raise ChandleryError(f"Prometheus at {self.url} does not answer.") from error
        return parse_series(response.data, self.url)


def parse_series(body: bytes, url: str) -> list[PrometheusSeries]:
    try:
        response = _QueryResponse.model_validate_json(body)
    except ValidationError as error:
        raise ChandleryError(f"{url} does not answer as Prometheus does.") from error
    if response.status != "success":
        raise ChandleryError(f"Prometheus refuses a query: {response.error}")
    return response.result
