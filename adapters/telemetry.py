"""The way from the console to the controller's metrics and logs."""

from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Self

import urllib3

from adapters.home import Home
from adapters.ports import LOOPBACK, kept_port
from contract.errors import ChandleryError
from contract.kinds import ManagedService


class TelemetryUnavailable(ChandleryError):
    reason = "TelemetryUnavailable"


@dataclass(frozen=True)
class Door:
    host: str
    port: int
    token: str = field(repr=False)

    @classmethod
    def of(cls, home: Home) -> Self:
        return cls(LOOPBACK, kept_port(home, "telemetry"), home.secret("telemetry"))

    def get(self, path: str, service: ManagedService, **query: str) -> bytes:
        whose = {"namespace": service.namespace, "name": service.name, "uid": service.uid}
        try:
            answer = urllib3.request(
                "GET",
                f"http://{self.host}:{self.port}/{path}",
                fields=whose | query,
                headers={"Authorization": f"Bearer {self.token}"},
                timeout=5,
                retries=False,
            )
        except urllib3.exceptions.HTTPError as error:
            raise TelemetryUnavailable("The controller does not answer.") from error
        if answer.status != HTTPStatus.OK:
            raise TelemetryUnavailable("The controller has nothing on this service just now.")
        return answer.data
