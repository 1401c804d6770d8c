"""Implements `Idempotency-Key`: one request with a key runs, and the others get its response."""

import hashlib
import re
import time
from collections.abc import Callable
from datetime import timedelta
from http import HTTPStatus

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from chandlery.contract.names import digest
from chandlery.contract.reasons import Reason
from chandlery.core.rest.models import IdempotencyRecord
from chandlery.core.rest.problems import HttpProblemError
from chandlery.core.ui.middleware import get_request_id

KEY_HEADER = "Idempotency-Key"
REPLAYED_HEADER = "Idempotency-Replayed"
KEY_PATTERN = r"^[!-~]{1,255}$"
RECORD_LIFETIME = timedelta(hours=24)
WAIT_TIMEOUT_SECONDS = 15
# By then the first request's process has died. A retry finds its objects by `request_key`.
_ABANDONED_AFTER = timedelta(minutes=2)
_POLL_INTERVAL_SECONDS = 0.1


def check_idempotency_key(request: HttpRequest) -> None:
    if KEY_HEADER in request.headers and not re.fullmatch(KEY_PATTERN, request.headers[KEY_HEADER]):
        message = f"An {KEY_HEADER} is 1 to 255 ASCII characters without spaces, such as a UUID."
        raise HttpProblemError(HTTPStatus.BAD_REQUEST, Reason.INVALID_INPUT, message)


def get_request_key(request: HttpRequest) -> str:
    """Returns the key by which commands recognise a retry. Keys are scoped to the token."""
    key = request.headers.get(KEY_HEADER)
    if key is None:
        return get_request_id(request)
    return digest(f"{request.headers['Authorization']} {key}", 32)


def run_idempotently(request: HttpRequest, run: Callable[[], HttpResponse]) -> HttpResponse:
    """Runs a request, or replays its first response. A refusal is not stored, and frees the key."""
    if KEY_HEADER not in request.headers:
        return run()
    key = get_request_key(request)
    if first := _claim(key, _fingerprint(request)):
        headers = first.headers | {REPLAYED_HEADER: "true"}
        return HttpResponse(first.body, status=first.status, headers=headers)
    record = IdempotencyRecord.objects.filter(key=key)
    try:
        response = run()
    except Exception:
        record.delete()
        raise
    record.update(status=response.status_code, headers=dict(response.headers), body=response.text)
    return response


def _fingerprint(request: HttpRequest) -> str:
    request_line = f"{request.method} {request.get_full_path()}\n".encode()
    return hashlib.sha256(request_line + request.body).hexdigest()


def _claim(key: str, fingerprint: str) -> IdempotencyRecord | None:
    """Claims the key and returns None, or waits for the first request and returns its record."""
    now = timezone.now()
    abandoned = Q(status=None, claimed_at__lt=now - _ABANDONED_AFTER)
    IdempotencyRecord.objects.filter(
        Q(claimed_at__lt=now - RECORD_LIFETIME) | Q(abandoned, key=key)
    ).delete()
    deadline = time.monotonic() + WAIT_TIMEOUT_SECONDS
    while True:
        record, claimed = IdempotencyRecord.objects.get_or_create(
            key=key, defaults={"fingerprint": fingerprint, "claimed_at": now}
        )
        if claimed:
            return None
        if record.fingerprint != fingerprint:
            message = f"This {KEY_HEADER} was used for a different request. Choose a new one."
            raise HttpProblemError(HTTPStatus.UNPROCESSABLE_ENTITY, "IdempotencyKeyReused", message)
        if record.status:
            return record
        if time.monotonic() > deadline:
            message = (
                f"The first request with this {KEY_HEADER} is still running. Try again shortly."
            )
            raise HttpProblemError(HTTPStatus.CONFLICT, "RequestInProgress", message)
        time.sleep(_POLL_INTERVAL_SECONDS)
