"""Prometheus' query API."""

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
        found = self._request("query", query=expression)
        values = {each.metric.get(by, ""): each.value[1] for each in found}
        return {key: value for key, value in values.items() if math.isfinite(value)}

    def query_range(self, expression: str, by: str, times: range) -> dict[str, list[float | None]]:
        span = {"start": str(times[0]), "end": str(times[-1]), "step": str(times.step)}
        series = {}
        for each in self._request("query_range", query=expression, **span):
            known = {at: round(value, 3) for at, value in each.values}
            series[each.metric.get(by, "")] = [
                known[at] if math.isfinite(known.get(at, math.nan)) else None for at in times
            ]
        return dict(sorted(series.items()))

    def _request(self, route: str, **fields: str) -> list[PrometheusSeries]:
        try:
            answer = _POOL.request("GET", f"{self.url.rstrip('/')}/api/v1/{route}", fields=fields)
        except (urllib3.exceptions.HTTPError, ValueError) as error:
            raise ChandleryError(f"Prometheus at {self.url} does not answer.") from error
        return parse_series(answer.data, self.url)


def parse_series(body: bytes, url: str) -> list[PrometheusSeries]:
    try:
        answer = _QueryResponse.model_validate_json(body)
    except ValidationError as error:
        raise ChandleryError(f"{url} does not answer as Prometheus does.") from error
    if answer.status != "success":
        raise ChandleryError(f"Prometheus refuses a query: {answer.error}")
    return answer.result
