"""A POST to a URL that a user supplied. It follows no redirect, uses no proxy and reads no body."""

import http.client
import socket
import ssl
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field

from urllib3.exceptions import LocationParseError
from urllib3.util import parse_url

from adapters.addresses import Network, Unreachable, connect
from contract.errors import ChandleryError

_PORTS = {"http": 80, "https": 443}


class InvalidUrl(ChandleryError):
    reason = "InvalidUrl"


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
    target, deadline = target_of(url), time.monotonic() + seconds
    late = f"{target.host} did not answer within {seconds:g} seconds."
    with connect(target.host, target.port, allowed, seconds) as opened, _cut_at(deadline, opened):
        try:
            return _exchange(target, opened, body, headers)
        except ssl.SSLCertVerificationError as error:
            problem = f"Its certificate was not accepted: {error.verify_message.rstrip('.')}."
        except ssl.SSLError:
            problem = f"No TLS connection could be made with {target.host}."
        except OSError:
            problem = f"{target.host} closed the connection without an answer."
        except http.client.HTTPException:
            problem = f"{target.host} did not answer in HTTP."
    raise Unreachable(late if time.monotonic() >= deadline else problem)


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


def _exchange(
    target: Target, opened: socket.socket, body: bytes, headers: Mapping[str, str]
) -> Answer:
    if target.secure:
        opened = ssl.create_default_context().wrap_socket(opened, server_hostname=target.host)
    # Given a socket, it opens none of its own. It bounds the number and length of headers.
    with closing(http.client.HTTPConnection(target.host, target.port)) as client:
        client.sock = opened
        host = target.origin.partition("://")[2]
        client.request("POST", target.path, body, {"Host": host, "Connection": "close", **headers})
        with client.getresponse() as response:
            wait = response.headers.get("Retry-After", "")
            return Answer(response.status, int(wait) if wait.isdecimal() and len(wait) < 9 else 0)
