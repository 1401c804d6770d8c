"""Prometheus' query API."""

import math
from dataclasses import dataclass

import urllib3

from contract.errors import ChandleryError
from contract.meta import Json

_POOL = urllib3.PoolManager(timeout=urllib3.Timeout(connect=2, read=5), retries=False)


@dataclass(frozen=True)
class Prometheus:
    url: str

    def now(self, expression: str, by: str) -> dict[str, float]:
        found = self._ask("query", query=expression)
        values = {each["metric"].get(by, ""): float(each["value"][1]) for each in found}
        return {key: value for key, value in values.items() if math.isfinite(value)}

    def over(self, expression: str, by: str, times: range) -> dict[str, list[float | None]]:
        span = {"start": str(times[0]), "end": str(times[-1]), "step": str(times.step)}
        series = {}
        for each in self._ask("query_range", query=expression, **span):
            known = {at: round(float(value), 3) for at, value in each["values"]}
            series[each["metric"].get(by, "")] = [
                known[at] if math.isfinite(known.get(at, math.nan)) else None for at in times
            ]
        return dict(sorted(series.items()))

    def _ask(self, route: str, **fields: str) -> list[Json]:
        try:
            answer = _POOL.request("GET", f"{self.url.rstrip('/')}/api/v1/{route}", fields=fields)
            body = answer.json()
        except (urllib3.exceptions.HTTPError, ValueError) as error:
            raise ChandleryError(f"Prometheus at {self.url} does not answer.") from error
        if body.get("status") != "success":
            raise ChandleryError(f"Prometheus refuses a query: {body.get('error')}")
        return list(body["data"]["result"])
