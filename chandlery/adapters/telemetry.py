"""The console's client for the controller's metrics, logs and dumps."""

import re
from contextlib import closing
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Self

import urllib3

from chandlery.adapters.dump_transfer import DumpChunks, decode_frames
from chandlery.adapters.environment import get_secret
from chandlery.adapters.home import Home
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import KubeError
from chandlery.adapters.kube.leader_election import CONTROLLER_LEASE, get_lease_holder
from chandlery.adapters.ports import LOOPBACK, format_address, persistent_port
from chandlery.contract.errors import ChandleryError
from chandlery.contract.kinds import ManagedService

_HOLDER_ADDRESS_PATTERN = re.compile(r"@\[?(?P<host>[0-9a-f.:]+?)\]?:(?P<port>[0-9]+)$")


def get_telemetry_token() -> str:
    return get_secret("CHANDLERY_TELEMETRY_TOKEN", 32)


class TelemetryUnavailableError(ChandleryError):
    reason = "TelemetryUnavailable"


@dataclass(frozen=True)
class TelemetryEndpoint:
    host: str
    port: int
    token: str = field(repr=False)

    @classmethod
    def for_home(cls, home: Home) -> Self:
        return cls(LOOPBACK, persistent_port(home, "telemetry"), home.secret("telemetry"))

    @classmethod
    def for_leader(cls, cluster: Cluster, token: str) -> Self:
        """Finds the active controller, whose identity in the Lease ends with its address."""
        try:
            holder = get_lease_holder(cluster, CONTROLLER_LEASE)
        except KubeError as error:
            raise TelemetryUnavailableError(f"The controller cannot be found. {error}") from error
        # By now another pod may have a dead holder's address, and must not be sent the token.
        match = (
            _HOLDER_ADDRESS_PATTERN.search(holder.identity) if holder and holder.is_alive else None
        )
        if match is None:
            raise TelemetryUnavailableError("No controller is active just now.")
        return cls(match["host"], int(match["port"]), token)

    def lease_identity(self, pod: str) -> str:
        return f"{pod}@{format_address(self.host, self.port)}"

    def get(self, path: str, service: ManagedService, **query: str) -> bytes:
        return self._request(path, service, query).data

    def stream_dump(self, service: ManagedService) -> DumpChunks:
        with closing(self._request("dump", service, {}, stream=True)) as response:
            try:
                yield from decode_frames(response.read)
            except (EOFError, urllib3.exceptions.HTTPError) as error:
                message = "The controller stopped before the dump was whole."
                raise TelemetryUnavailableError(message) from error

    def _request(
        self, path: str, service: ManagedService, query: dict[str, str], *, stream: bool = False
    ) -> urllib3.BaseHTTPResponse:
        identity = {"namespace": service.namespace, "name": service.name, "uid": service.uid}
        try:
            response = urllib3.request(
                "GET",
                f"http://{format_address(self.host, self.port)}/{path}",
                fields=identity | query,
                headers={"Authorization": f"Bearer {self.token}"},
                timeout=urllib3.Timeout(connect=5, read=60) if stream else 5,
                preload_content=not stream,
                retries=False,
            )
        except urllib3.exceptions.HTTPError as error:
            raise TelemetryUnavailableError("The controller does not answer.") from error
        if response.status != HTTPStatus.OK:
            response.close()
            raise TelemetryUnavailableError("The controller has nothing on this service just now.")
        return response
