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

from chandlery.adapters.addresses import Network, Unreachable, connect
from chandlery.contract.errors import ChandleryError
from chandlery.contract.quantities import show_bytes

_LONGEST_WAIT = 10**8
_PORTS = {"http": 80, "https": 443}


class InvalidUrl(ChandleryError):
    reason = "InvalidUrl"


class Unanswered(Unreachable):
    """The other side may have got the request, and acted on it."""


@dataclass(frozen=True)
class Limits:
    allowed_networks: Sequence[Network]
    timeout_seconds: float
    max_bytes: int = 0
    """With 0, the answer's body is not read."""


@dataclass(frozen=True)
class Target:
    secure: bool
    host: str
    port: int
    origin: str
    path: str = field(repr=False)
    """With the query. It is often a secret."""


@dataclass(frozen=True)
class Answer:
    status: int
    retry_after_seconds: int
    body: bytes = field(repr=False)


def target_of(url: str) -> Target:
    try:
        parts = parse_url(url)
    except LocationParseError:
        raise InvalidUrl("This is not a URL. Check its host and port.") from None
    if parts.scheme not in _PORTS or not parts.host:
        raise InvalidUrl("Enter a URL that starts with https:// or http:// and names a host.")
    if parts.auth is not None:
        raise InvalidUrl("Leave the user name and password out of the URL.")
    if not url.isprintable() or " " in url or parts.port == 0:
        raise InvalidUrl("This is not a URL. Check it for spaces, and check its port.")
    return Target(
        secure=parts.scheme == "https",
        host=parts.host.strip("[]"),
        port=parts.port or _PORTS[parts.scheme],
        origin=f"{parts.scheme}://{parts.netloc}",
        path=parts.request_uri,
    )


def post(
    url: str, body: bytes, headers: Mapping[str, str], allowed: Sequence[Network], seconds: float
) -> Answer:
    return request("POST", url, body, headers, Limits(allowed, seconds))


def request(
    method: str,
    url: str,
    body: bytes | None,
    headers: Mapping[str, str],
    limits: Limits,
    trust: ssl.SSLContext | None = None,
) -> Answer:
    target, seconds = target_of(url), limits.timeout_seconds
    deadline, failure = time.monotonic() + seconds, Unreachable
    opened = connect(target.host, target.port, limits.allowed_networks, seconds)
    # Given a socket, it opens none of its own. It bounds the number and length of headers.
    client = http.client.HTTPConnection(target.host, target.port)
    with opened, _cut_at(deadline, opened), closing(client):
        try:
            client.sock = opened
            if target.secure:
                context = trust or ssl.create_default_context()
                client.sock = context.wrap_socket(opened, server_hostname=target.host)
            failure, own = Unanswered, {"Host": target.origin.partition("://")[2]}
            client.request(method, target.path, body, {**own, "Connection": "close", **headers})
            answer = _read(client, target, limits.max_bytes)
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
def _cut_at(deadline: float, connection: socket.socket) -> Iterator[None]:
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


def _read(client: http.client.HTTPConnection, target: Target, most_bytes: int) -> Answer:
    with client.getresponse() as response:
        body = response.read(most_bytes + 1) if most_bytes else b""
        if len(body) > most_bytes:
            raise Unanswered(f"{target.host} answered with more than {show_bytes(most_bytes)}.")
        if most_bytes and response.length:
            raise http.client.IncompleteRead(b"")
        return Answer(response.status, _seconds(response.headers.get("Retry-After", "")), body)


def _seconds(retry_after: str) -> int:
    """It may be a date."""
    with suppress(InvalidHeader, ValueError, OverflowError):
        return math.ceil(Retry(retry_after_max=_LONGEST_WAIT).parse_retry_after(retry_after))
    return 0
