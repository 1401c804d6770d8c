"""Kubernetes failures as our own types."""

from http import HTTPStatus

from chandlery.contract.errors import ChandleryError
from chandlery.contract.meta import Json


class KubeError(ChandleryError):
    pass


class ClusterUnavailableError(KubeError):
    reason = "ClusterUnavailable"


class UnauthenticatedError(KubeError):
    reason = "Unauthenticated"


class ForbiddenError(KubeError):
    reason = "Forbidden"


class NotFoundError(KubeError):
    reason = "NotFound"


class AlreadyExistsError(KubeError):
    reason = "AlreadyExists"


class ConflictError(KubeError):
    """The object is no longer the version that the write was based on."""

    reason = "Conflict"


class ResourceVersionExpiredError(KubeError):
    """The server no longer remembers the version that a list or watch started from."""

    reason = "Expired"


class InvalidRequestError(KubeError):
    reason = "Invalid"


_ERRORS_BY_STATUS: dict[int, type[KubeError]] = {
    HTTPStatus.BAD_REQUEST: InvalidRequestError,
    HTTPStatus.UNAUTHORIZED: UnauthenticatedError,
    HTTPStatus.FORBIDDEN: ForbiddenError,
    HTTPStatus.NOT_FOUND: NotFoundError,
    HTTPStatus.CONFLICT: ConflictError,
    HTTPStatus.GONE: ResourceVersionExpiredError,
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: InvalidRequestError,
    HTTPStatus.UNPROCESSABLE_ENTITY: InvalidRequestError,
}


def from_status(status: Json) -> KubeError:
    """Returns the error that matches a `Status` object from the API."""
    exists = status.get("reason") == AlreadyExistsError.reason
    error = (
        AlreadyExistsError
        if exists
        else _ERRORS_BY_STATUS.get(status.get("code", 0), ClusterUnavailableError)
    )
    # Admission prefixes its message with the names of the policy and its binding.
    message = status.get("message", "").rpartition("denied request: ")[2]
    # A patch that cannot be decoded is quoted with the whole object before its cause.
    return error(message.rpartition('}": ')[2] if "is invalid: patch: " in message else message)
