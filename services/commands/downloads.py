"""The command that downloads a service's data."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass

from django.utils import timezone

from chandlery.adapters.dump_transfer import DownloadSlots, DumpChunks
from chandlery.contract.errors import ChandleryError, RefusedError, refusal
from chandlery.contract.kinds.service_status import DumpFormat
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.dumps import dump_problem
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.policy import Action
from chandlery.core.audit.record import audit_action
from chandlery.core.mirror.models import Service
from services.commands.auditing import authorize_and_audit
from services.queries import unfinished_operations

# The start of a dump is held back, so that an early failure can still be answered with its cause.
_HELD_BYTES, _HELD_SECONDS = 2**20, 10
_CLIENT_GONE_MESSAGE = "The client hung up, or stopped taking data."
# The controller's own limit is not enough: a slow client holds a thread after its dump has ended.
_slots = DownloadSlots()


@dataclass(frozen=True)
class DownloadClient:
    """What the command needs to know of the connection that will carry the dump."""

    detects_truncation: bool
    has_hung_up: Callable[[], bool]


@dataclass
class Download:
    """A dump under way. Iterating raises unless it is whole. It must be closed, read or not."""

    file_name: str
    dump_format: DumpFormat
    _actor: Actor
    _service: Service
    _start: bytes
    _rest: DumpChunks
    _resources: ExitStack
    _sent_bytes: int = 0
    _ended: bool = False

    def __iter__(self) -> Iterator[bytes]:
        try:
            yield self._start
            self._sent_bytes, self._start = len(self._start), b""
            for chunk in filter(None, self._rest):
                yield chunk
                self._sent_bytes += len(chunk)
        except ChandleryError as error:
            self._end("interrupted", str(error))
            raise
        self._end("completed")

    def close(self) -> None:
        self._end("interrupted", _CLIENT_GONE_MESSAGE)

    def _end(self, outcome: str, cause: str = "") -> None:
        if self._ended:
            return
        self._ended, service = True, self._service
        self._resources.close()
        action, where = f"service.download.{outcome}", (service.namespace, service.name)
        with audit_action(self._actor.origin, action, *where, service_uid=service.uid) as entry:
            entry.uid = service.uid
            entry.detail |= {"file": self.file_name, "bytes": self._sent_bytes}
            entry.detail |= {"message": cause} if cause else {}


def start_download(actor: Actor, service: Service, client: DownloadClient) -> Download:
    """Starts a dump. It is on the audit record before any of it leaves, and so is its end."""
    with ExitStack() as resources:
        with authorize_and_audit(actor, service, "service.download", Action.REVEAL) as entry:
            entry.uid = service.uid
            dump_format = _check_download(service, client)
            resources.enter_context(_slots.hold(service.resource))
            chunks = _while_connected(actor.reader.dump(service.resource), client)
            resources.enter_context(closing(chunks))
            start = _read_start(chunks)
            name = f"{service.name}-{timezone.now():%Y%m%dT%H%M%SZ}.{dump_format.extension}"
            entry.detail["file"] = name
        return Download(name, dump_format, actor, service, start, chunks, resources.pop_all())


def _check_download(service: Service, client: DownloadClient) -> DumpFormat:
    operations = (row.resource for row in unfinished_operations(service))
    if problem := dump_problem(service.resource, operations):
        raise RefusedError(problem)
    if not client.detects_truncation:
        message = (
            "This request arrived over HTTP/1.0, where a download that is cut short looks complete."
            " Use HTTP/1.1, also between a proxy and the console (nginx: proxy_http_version 1.1)."
        )
        raise refusal(Reason.DOWNLOAD_NOT_SUPPORTED, message)
    assert service.resource.status.dump_format is not None
    return service.resource.status.dump_format


def _while_connected(chunks: DumpChunks, client: DownloadClient) -> DumpChunks:
    with closing(chunks):
        for chunk in chunks:
            if client.has_hung_up():
                raise refusal(Reason.CANCELLED, _CLIENT_GONE_MESSAGE)
            yield chunk


def _read_start(chunks: DumpChunks) -> bytes:
    start, deadline = bytearray(), time.monotonic() + _HELD_SECONDS
    for chunk in chunks:
        start += chunk
        if len(start) >= _HELD_BYTES or (start and time.monotonic() > deadline):
            break
    return bytes(start)
