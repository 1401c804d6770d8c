"""Kubernetes failures as our own types."""

from http import HTTPStatus

from chandlery.contract.errors import ChandleryError
from chandlery.contract.meta import Json


class KubeError(ChandleryError):
    pass


class Unavailable(KubeError):
    reason = "ClusterUnavailable"


class Unauthenticated(KubeError):
    reason = "Unauthenticated"


class Forbidden(KubeError):
    reason = "Forbidden"


class NotFound(KubeError):
    reason = "NotFound"


class AlreadyExists(KubeError):
    reason = "AlreadyExists"


class Conflict(KubeError):
    """The object is no longer the version that the write was based on."""

    reason = "Conflict"


class Expired(KubeError):
    """The server no longer remembers the version that a list or watch started from."""

    reason = "Expired"


class Invalid(KubeError):
    reason = "Invalid"


_BY_CODE: dict[int, type[KubeError]] = {
    HTTPStatus.BAD_REQUEST: Invalid,
    HTTPStatus.UNAUTHORIZED: Unauthenticated,
    HTTPStatus.FORBIDDEN: Forbidden,
    HTTPStatus.NOT_FOUND: NotFound,
    HTTPStatus.CONFLICT: Conflict,
    HTTPStatus.GONE: Expired,
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: Invalid,
    HTTPStatus.UNPROCESSABLE_ENTITY: Invalid,
}


def from_status(status: Json) -> KubeError:
    """`status` is the API's `Status` object."""
    exists = status.get("reason") == AlreadyExists.reason
    error = AlreadyExists if exists else _BY_CODE.get(status.get("code", 0), Unavailable)
    # Admission prefixes its message with the names of the policy and its binding.
    message = status.get("message", "").rpartition("denied request: ")[2]
    # A patch that cannot be decoded is quoted with the whole object before its cause.
    return error(message.rpartition('}": ')[2] if "is invalid: patch: " in message else message)
