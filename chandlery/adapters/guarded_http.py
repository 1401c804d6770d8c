"""HTTP requests to URLs that users supply, guarded against SSRF: no redirects and no proxy."""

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
    """No usable response came, though the host may have received the request and acted on it."""


@dataclass(frozen=True)
class RequestLimits:
    allowed_networks: Sequence[IpNetwork]
    timeout_seconds: float
    max_bytes: int = 0
    """The limit on the response's body. With 0, the body is not read."""


@dataclass(frozen=True)
class RequestTarget:
    secure: bool
    host: str
    port: int
    origin: str
    path: str = field(repr=False)
    """The path with its query, which is often a secret."""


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
    sock = connect(target.host, target.port, limits.allowed_networks, seconds)
    # Given a socket, http.client opens none of its own. It limits the number and length of headers.
    client = http.client.HTTPConnection(target.host, target.port)
    with sock, _shutdown_at_deadline(deadline, sock), closing(client):
        try:
            client.sock = sock
            if target.secure:
                context = trust or ssl.create_default_context()
                client.sock = context.wrap_socket(sock, server_hostname=target.host)
            failure, host_header = NoResponseError, {"Host": target.origin.partition("://")[2]}
            client.request(
                method, target.path, body, {**host_header, "Connection": "close", **headers}
            )
            response = _read_response(client, target, limits.max_bytes)
            # A body that ends with its connection looks complete even when it was cut off.
            if not limits.max_bytes or time.monotonic() < deadline:
                return response
        except ssl.SSLCertVerificationError as error:
            cause = error.verify_message.rstrip(".")
            problem = f"{target.host}'s certificate was not accepted: {cause}."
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
    """Shuts the socket down at the deadline, since its own timeout restarts with every byte."""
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
    client: http.client.HTTPConnection, target: RequestTarget, max_bytes: int
) -> GuardedResponse:
    with client.getresponse() as response:
        body = response.read(max_bytes + 1) if max_bytes else b""
        if len(body) > max_bytes:
            raise NoResponseError(
                f"{target.host} answered with more than {format_bytes(max_bytes)}."
            )
        if max_bytes and response.length:
            raise http.client.IncompleteRead(b"")
        return GuardedResponse(
            response.status, _parse_retry_after(response.headers.get("Retry-After", "")), body
        )


def _parse_retry_after(retry_after: str) -> int:
    """Parses a Retry-After header, which holds seconds or a date. Returns 0 if it is invalid."""
    with suppress(InvalidHeader, ValueError, OverflowError):
        return math.ceil(
            Retry(retry_after_max=_MAX_RETRY_AFTER_SECONDS).parse_retry_after(retry_after)
        )
    return 0
