"""Renders every REST error as `application/problem+json` (RFC 9457)."""

from collections.abc import Iterable
from http import HTTPStatus

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from ninja import NinjaAPI, errors

from chandlery.adapters.kube import errors as kube
from chandlery.adapters.kube.repository import StaleObjectError
from chandlery.contract.errors import ChandleryError, Problem, RefusedError
from chandlery.contract.meta import Json
from chandlery.contract.reasons import Reason
from chandlery.core.rest.schemas import OutputSchema
from chandlery.core.ui.middleware import get_request_id

PROBLEM_MEDIA_TYPE = "application/problem+json"
NOT_FOUND_MESSAGE = (
    "There is nothing at this address, or it belongs to a project that you are not in."
)
_MAX_FAULTS = 20
_MAX_QUOTED_LENGTH = 200

# The request is valid, but conflicts with the current state.
_CONFLICT_REASONS = {
    Reason.NAME_TAKEN,
    Reason.NO_CHANGE,
    Reason.ALREADY_DECIDED,
    Reason.APPROVAL_EXPIRED,
    Reason.APPROVAL_LAPSED,
    Reason.CHANGE_FREEZE,
    Reason.CANCELLED,
    Reason.OPERATION_CONFLICT,
    Reason.PENDING_COMMIT,
    Reason.CREDENTIAL_PENDING,
    Reason.DELETION_PROTECTED,
    Reason.SERVICE_DELETING,
    Reason.SERVICE_FROZEN,
    Reason.SERVICE_IDENTITY_CHANGED,
    Reason.CLUSTER_HIBERNATED,
    Reason.CLUSTER_NOT_HEALTHY,
}
_STATUS_BY_KUBE_ERROR: dict[type[ChandleryError], HTTPStatus] = {
    kube.ForbiddenError: HTTPStatus.FORBIDDEN,
    kube.NotFoundError: HTTPStatus.NOT_FOUND,
    kube.AlreadyExistsError: HTTPStatus.CONFLICT,
    kube.ConflictError: HTTPStatus.CONFLICT,
    StaleObjectError: HTTPStatus.CONFLICT,
    kube.ClusterUnavailableError: HTTPStatus.SERVICE_UNAVAILABLE,
    # The console's own credentials, not the caller's.
    kube.UnauthenticatedError: HTTPStatus.SERVICE_UNAVAILABLE,
}


class Fault(OutputSchema):
    reason: str
    """A stable code for programs."""
    message: str
    """The cause, and the remedy where there is one."""
    field: str
    """The dotted path of the value at fault, or empty."""


class ProblemDetails(OutputSchema):
    type: str
    """Always `about:blank`. Match on `reason`."""
    title: str
    """The status in words."""
    status: int
    """The HTTP status."""
    detail: str
    """The cause, and the remedy where there is one."""
    reason: str
    """A stable code for programs: the one that `kubectl` would show, where there is one."""
    errors: list[Fault]
    """Each rule that the request breaks."""
    request_id: str
    """Finds the request in the audit record and the logs."""


class HttpProblemError(RefusedError):
    """A refusal at the HTTP level, rather than by one of the product's rules."""

    def __init__(self, status: HTTPStatus, reason: str, message: str, field: str = "") -> None:
        super().__init__(Problem(reason, message, field))
        self.status = status


def problem_response(
    request: HttpRequest, status: int, problems: Iterable[Problem]
) -> HttpResponse:
    faults = [Fault.model_validate(problem) for problem in problems][:_MAX_FAULTS]
    body = ProblemDetails(
        type="about:blank",
        title=HTTPStatus(status).phrase,
        status=status,
        detail=" ".join(f"{e.field}: {e.message}" if e.field else e.message for e in faults),
        reason=faults[0].reason,
        errors=faults,
        request_id=get_request_id(request),
    )
    response = HttpResponse(body.model_dump_json(by_alias=True), PROBLEM_MEDIA_TYPE, status)
    if status == HTTPStatus.UNAUTHORIZED:
        response["WWW-Authenticate"] = "Bearer"
    return response


def status_problem_response(request: HttpRequest, status: int, message: str) -> HttpResponse:
    """Builds a problem response whose reason is the status's name, such as `NotFound`."""
    reason = HTTPStatus(status).phrase.title().replace(" ", "")
    return problem_response(request, status, [Problem(reason, message)])


def handle_chandlery_error(request: HttpRequest, error: ChandleryError) -> HttpResponse:
    problems = (
        error.problems if isinstance(error, RefusedError) else [Problem(error.reason, str(error))]
    )
    return problem_response(request, _status_for_error(request, error), problems)


def _status_for_error(request: HttpRequest, error: ChandleryError) -> HTTPStatus:
    if isinstance(error, HttpProblemError):
        return error.status
    if isinstance(error, StaleObjectError) and "If-Match" in request.headers:
        return HTTPStatus.PRECONDITION_FAILED
    if error.reason == Reason.OWN_REQUEST:
        return HTTPStatus.FORBIDDEN
    if error.reason in _CONFLICT_REASONS:
        return HTTPStatus.CONFLICT
    return _STATUS_BY_KUBE_ERROR.get(type(error), HTTPStatus.UNPROCESSABLE_ENTITY)


def _handle_validation_error(request: HttpRequest, error: errors.ValidationError) -> HttpResponse:
    def read(fault: Json) -> Problem:
        location = fault["loc"]
        # The first two items name the part of the request, and the endpoint's argument.
        path = ".".join(map(str, location[2:] if location[0] == "body" else location[-1:]))
        message = f"{fault['msg'].removeprefix('Value error, ')[:_MAX_QUOTED_LENGTH]}."
        if fault["type"] == "extra_forbidden":
            message = "There is no such field."
        elif fault["type"] == "model_type" or not path:
            message = "Give a JSON object."
        return Problem(Reason.INVALID_INPUT, message, path[:_MAX_QUOTED_LENGTH])

    return problem_response(request, HTTPStatus.BAD_REQUEST, map(read, error.errors))


def _handle_ninja_error(request: HttpRequest, error: errors.HttpError) -> HttpResponse:
    if isinstance(error.__cause__, RefusedError):  # Ninja wraps whatever the parser raises.
        return handle_chandlery_error(request, error.__cause__)
    return status_problem_response(request, error.status_code, error.message)


def register_exception_handlers(api: NinjaAPI) -> None:
    api.exception_handler(ChandleryError)(handle_chandlery_error)
    api.exception_handler(errors.ValidationError)(_handle_validation_error)
    api.exception_handler(errors.HttpError)(_handle_ninja_error)
    api.exception_handler(Http404)(
        lambda request, _: status_problem_response(request, HTTPStatus.NOT_FOUND, NOT_FOUND_MESSAGE)
    )
    api.exception_handler(PermissionDenied)(
        lambda request, error: status_problem_response(request, HTTPStatus.FORBIDDEN, str(error))
    )
