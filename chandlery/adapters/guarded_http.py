"""A request to a URL that a user supplied. It follows no redirect and uses no proxy."""

import http.client
import math
import socket
import ssl
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field

from urllib3.exceptions import InvalidHeader, LocationParseError
from urllib3.util import Retry, parse_url

from chandlery.adapters.addresses import HostUnreachableError, IpNetwork, connect
from chandlery.contract.errors import ChandleryError
from chandlery.contract.quantities import format_bytes

_MAX_RETRY_AFTER_SECONDS = 10**8
_DEFAULT_PORTS = {"http": 80, "https": 443}


class InvalidUrlError(ChandleryError):
    reason = "InvalidUrl"


class NoResponseError(HostUnreachableError):
    """The other side may have got the request, and acted on it."""


@dataclass(frozen=True)
class RequestLimits:
    allowed_networks: Sequence[IpNetwork]
    timeout_seconds: float
    max_bytes: int = 0
    """With 0, the answer's body is not read."""


@dataclass(frozen=True)
class RequestTarget:
    secure: bool
    host: str
    port: int
    origin: str
    path: str = field(repr=False)
    """With the query. It is often a secret."""


@dataclass(frozen=True)
class GuardedResponse:
    status: int
    retry_after_seconds: int
    body: bytes = field(repr=False)


def parse_target(url: str) -> RequestTarget:
    try:
        parts = parse_url(url)
    except LocationParseError:
        raise InvalidUrlError("This is not a URL. Check its host and port.") from None
    if parts.scheme not in _DEFAULT_PORTS or not parts.host:
        raise InvalidUrlError("Enter a URL that starts with https:// or http:// and names a host.")
    if parts.auth is not None:
        raise InvalidUrlError("Leave the user name and password out of the URL.")
    if not url.isprintable() or " " in url or parts.port == 0:
        raise InvalidUrlError("This is not a URL. Check it for spaces, and check its port.")
    return RequestTarget(
        secure=parts.scheme == "https",
        host=parts.host.strip("[]"),
        port=parts.port or _DEFAULT_PORTS[parts.scheme],
        origin=f"{parts.scheme}://{parts.netloc}",
        path=parts.request_uri,
    )


def post(
    url: str, body: bytes, headers: Mapping[str, str], allowed: Sequence[IpNetwork], seconds: float
) -> GuardedResponse:
    return request("POST", url, body, headers, RequestLimits(allowed, seconds))


def request(
    method: str,
    url: str,
    body: bytes | None,
    headers: Mapping[str, str],
    limits: RequestLimits,
    trust: ssl.SSLContext | None = None,
) -> GuardedResponse:
    target, seconds = parse_target(url), limits.timeout_seconds
    deadline, failure = time.monotonic() + seconds, HostUnreachableError
    opened = connect(target.host, target.port, limits.allowed_networks, seconds)
    # Given a socket, it opens none of its own. It bounds the number and length of headers.
    client = http.client.HTTPConnection(target.host, target.port)
    with opened, _shutdown_at_deadline(deadline, opened), closing(client):
        try:
            client.sock = opened
            if target.secure:
                context = trust or ssl.create_default_context()
                client.sock = context.wrap_socket(opened, server_hostname=target.host)
            failure, own = NoResponseError, {"Host": target.origin.partition("://")[2]}
            client.request(method, target.path, body, {**own, "Connection": "close", **headers})
            answer = _read_response(client, target, limits.max_bytes)
            # A body that ends with its connection looks whole when it is cut.
            if not limits.max_bytes or time.monotonic() < deadline:
                return answer
        except ssl.SSLCertVerificationError as error:
            problem = f"Its certificate was not accepted: {error.verify_message.rstrip('.')}."
        except ssl.SSLError:
            problem = f"No TLS connection could be made with {target.host}."
        except (OSError, http.client.IncompleteRead):
            problem = f"{target.host} closed the connection without an answer."
        except (http.client.HTTPException, ValueError):
            problem = f"{target.host} did not answer in HTTP."
    late = f"{target.host} did not answer within {seconds:g} seconds."
    raise failure(late if time.monotonic() >= deadline else problem)


@contextmanager
def _shutdown_at_deadline(deadline: float, connection: socket.socket) -> Iterator[None]:
    """A socket's timeout starts anew with each byte, so a trickle would never meet it."""
    # A copy, because TLS takes the original over.
    with connection.dup() as handle:

        def cut() -> None:
            with suppress(OSError):
                handle.shutdown(socket.SHUT_RDWR)

        timer = threading.Timer(deadline - time.monotonic(), cut)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()


def _read_response(
    client: http.client.HTTPConnection, target: RequestTarget, most_bytes: int
) -> GuardedResponse:
    with client.getresponse() as response:
        body = response.read(most_bytes + 1) if most_bytes else b""
        if len(body) > most_bytes:
            raise NoResponseError(
                f"{target.host} answered with more than {format_bytes(most_bytes)}."
            )
        if most_bytes and response.length:
            raise http.client.IncompleteRead(b"")
        return GuardedResponse(
            response.status, _parse_retry_after(response.headers.get("Retry-After", "")), body
        )


def _parse_retry_after(retry_after: str) -> int:
    """It may be a date."""
    with suppress(InvalidHeader, ValueError, OverflowError):
        return math.ceil(
            Retry(retry_after_max=_MAX_RETRY_AFTER_SECONDS).parse_retry_after(retry_after)
        )
    return 0
