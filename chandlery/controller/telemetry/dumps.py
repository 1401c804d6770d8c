"""Streams a service's dump to the console, which decides who may have it."""

import logging
import socket
import time
from collections.abc import Mapping
from contextlib import closing, suppress

from chandlery.adapters.dump_transfer import (
    STALL_SECONDS,
    DumpChunks,
    FrameType,
    encode_error,
    encode_frame,
    has_hung_up,
)
from chandlery.adapters.kube.builtin import SECRET
from chandlery.contract.errors import ChandleryError, RefusedError, refusal
from chandlery.contract.kinds import ManagedService, ServiceOperation
from chandlery.contract.reasons import Reason
from chandlery.contract.redaction import REDACTED
from chandlery.contract.rules.dumps import dump_problem
from chandlery.controller import passwords
from chandlery.controller.cache import ObjectKey
from chandlery.controller.context import ControllerContext
from chandlery.controller.engine_secret import load_engine, secret_location
from chandlery.controller.planes.interface import DriverError

MAX_SILENCE_SECONDS = 600

log = logging.getLogger(__name__)


def send_dump(context: ControllerContext, query: Mapping[str, str], console: socket.socket) -> None:
    """Sends the dump's frames, and stops the dump as soon as the console hangs up."""
    # Longer than the console's own limit, which can tell a slow client from one that has stopped.
    console.settimeout(2 * STALL_SECONDS)
    with closing(_build_frames(context, query)) as frames, suppress(OSError):
        for frame in frames:
            if has_hung_up(console):
                return
            console.sendall(frame)


def _build_frames(context: ControllerContext, query: Mapping[str, str]) -> DumpChunks:
    try:
        service = _find_service(context, query)
        with context.download_slots.hold(service), closing(_dump(context, service)) as chunks:
            for chunk in chunks:
                yield encode_frame(FrameType.DATA, chunk)
    except ChandleryError as error:
        yield encode_error(error)
    except Exception:
        log.exception("The dump of %s/%s failed.", query.get("namespace"), query.get("name"))
        message = "The dump failed. The controller's log has the cause."
        yield encode_error(refusal(Reason.DOWNLOAD_FAILED, message))
    else:
        yield encode_frame(FrameType.END)


def _find_service(context: ControllerContext, query: Mapping[str, str]) -> ManagedService:
    key = ObjectKey(query.get("namespace", ""), query.get("name", ""))
    service = context.store.get_service(key)
    if service is None or service.uid != query.get("uid"):
        raise refusal(Reason.SERVICE_IDENTITY_CHANGED, f"{key.name} no longer exists.")
    if problem := dump_problem(service, context.store.list_by_key(ServiceOperation, key)):
        raise RefusedError(problem)
    return service


def _dump(context: ControllerContext, service: ManagedService) -> DumpChunks:
    dumps = context.driver_for(service).dumps if context.runs_engine_of(service) else None
    if dumps is None:
        message = f"This controller cannot download the data of {service.name}."
        raise refusal(Reason.DOWNLOAD_NOT_SUPPORTED, message)
    secret = context.store.cluster.get(SECRET, *secret_location(service))
    engine = load_engine(context, service, secret)
    try:
        with closing(dumps.stream_dump(engine)) as chunks:
            last_output = time.monotonic()
            for chunk in chunks:
                yield chunk
                if chunk:
                    last_output = time.monotonic()
                elif time.monotonic() - last_output > MAX_SILENCE_SECONDS:
                    minutes = MAX_SILENCE_SECONDS // 60
                    raise DriverError(f"The engine sent nothing for {minutes} minutes.")
    except DriverError as error:
        cause = str(error)
        for password in passwords.list_passwords(engine.secrets):
            cause = cause.replace(password, REDACTED)
        message = f"The dump of {service.name} failed: {cause}"
        raise refusal(Reason.DOWNLOAD_FAILED, message) from error
