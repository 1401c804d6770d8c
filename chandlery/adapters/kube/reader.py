"""Reads live data, bypassing the mirror: objects, Secrets, metrics, logs and dumps."""

from collections.abc import Callable
from typing import TypeVar

from chandlery.adapters.dump_transfer import DumpChunks
from chandlery.adapters.kube.builtin import SECRET, secret_values
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.telemetry import TelemetryEndpoint
from chandlery.contract.kinds import ManagedService
from chandlery.contract.meta import Resource
from chandlery.contract.telemetry import LogLines, Metrics

R = TypeVar("R", bound=Resource)


class LiveReader:
    """Reads what the mirror must never hold, or may lag on. Secrets are read as the user."""

    def __init__(
        self,
        cluster: Callable[[], Cluster],
        controller: Callable[[], TelemetryEndpoint],
        subject: str,
    ) -> None:
        self._cluster, self._controller, self._subject = cluster, controller, subject

    def list_resources(self, kind: type[R], namespace: str = "") -> list[R]:
        """Lists as the console itself, since an organization's admin has no role in a project."""
        return [kind.parse(manifest) for manifest in self._cluster().items(kind.API, namespace)]

    def secret(self, namespace: str, name: str) -> dict[str, str]:
        return secret_values(
            self._cluster().impersonate(self._subject).get(SECRET, name, namespace)
        )

    def metrics(self, service: ManagedService, period: str) -> Metrics:
        return Metrics.model_validate_json(
            self._controller().get("metrics", service, period=period)
        )

    def log(self, service: ManagedService, member: str, search: str) -> LogLines:
        body = self._controller().get("log", service, member=member, search=search)
        return LogLines.model_validate_json(body)

    def dump(self, service: ManagedService) -> DumpChunks:
        return self._controller().stream_dump(service)
