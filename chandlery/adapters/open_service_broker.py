"""A client for the Open Service Broker API. Its requests go through the SSRF guard."""

import base64
import json
import ssl
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import quote, urlencode
from uuid import uuid4

from chandlery.adapters import guarded_http
from chandlery.adapters.addresses import IpNetwork
from chandlery.contract.errors import ChandleryError
from chandlery.contract.meta import Json
from chandlery.contract.names import USERS_NAMESPACE, subject_for_identity
from chandlery.contract.rules.brokers.protocol import BrokerResponse

API_VERSION = "2.17"
TIMEOUT_SECONDS = 60
MAX_RESPONSE_BYTES = 256 * 1024
MAX_CATALOG_BYTES = 4 * 2**20


@dataclass(frozen=True)
class BrokerRequest:
    method: str
    path: str
    query: Mapping[str, str | None] = field(default_factory=dict)
    body: Json | None = None
    on_behalf_of: str | None = None
    max_bytes: int = MAX_RESPONSE_BYTES


CATALOG_REQUEST = BrokerRequest("GET", "/v2/catalog", max_bytes=MAX_CATALOG_BYTES)


def basic_auth_header(username: bytes, password: bytes) -> str:
    return f"Basic {base64.b64encode(username + b':' + password).decode()}"


@dataclass(frozen=True)
class BrokerClient:
    url: str
    authorization: str = field(repr=False)
    ca_bundle: str | None
    allowed: Sequence[IpNetwork]
    seconds: float = TIMEOUT_SECONDS

    def send(self, request: BrokerRequest) -> BrokerResponse:
        """Sends a request. A failure is reported in the response, and never raised."""
        params = {key: value for key, value in request.query.items() if value is not None}
        query = f"?{urlencode(params, quote_via=quote)}" if params else ""
        body = None if request.body is None else json.dumps(request.body).encode()
        try:
            response = guarded_http.request(
                request.method,
                f"{self.url.rstrip('/')}{request.path}{query}",
                body,
                self._headers(request),
                guarded_http.RequestLimits(self.allowed, self.seconds, request.max_bytes),
                self._ssl_context(),
            )
        except ChandleryError as error:
            return BrokerResponse(
                problem=str(error), delivered=isinstance(error, guarded_http.NoResponseError)
            )
        return BrokerResponse(response.status, response.body, response.retry_after_seconds)

    def _ssl_context(self) -> ssl.SSLContext | None:
        try:
            return ssl.create_default_context(cadata=self.ca_bundle) if self.ca_bundle else None
        except (ssl.SSLError, TypeError, ValueError):
            raise ChandleryError("The broker's caBundle holds no certificate in PEM.") from None

    def _headers(self, request: BrokerRequest) -> dict[str, str]:
        headers = {
            "Authorization": self.authorization,
            "Accept": "application/json",
            "X-Broker-API-Version": API_VERSION,
            "X-Broker-API-Request-Identity": str(uuid4()),
        }
        if request.body is not None:
            headers["Content-Type"] = "application/json"
        if request.on_behalf_of:
            headers["X-Broker-API-Originating-Identity"] = _originating_identity(
                request.on_behalf_of
            )
        return headers


def _originating_identity(username: str) -> str:
    """Builds the originating identity from the user name, which is all that a controller knows."""
    account_groups = ["system:serviceaccounts", f"system:serviceaccounts:{USERS_NAMESPACE}"]
    groups = [
        *(account_groups if username.startswith(subject_for_identity("")) else ()),
        "system:authenticated",
    ]
    identity = {"username": username, "uid": "", "groups": groups, "extra": {}}
    return f"kubernetes {base64.b64encode(json.dumps(identity).encode()).decode()}"
