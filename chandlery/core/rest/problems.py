"""Every error as `application/problem+json` (RFC 9457)."""

from collections.abc import Iterable
from http import HTTPStatus

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from ninja import NinjaAPI, errors

from chandlery.adapters.kube import errors as kube
from chandlery.adapters.kube.repository import Changed
from chandlery.contract.errors import ChandleryError, Problem, Refused
from chandlery.contract.meta import Json
from chandlery.contract.reasons import Reason
from chandlery.core.rest.schemas import Output
from chandlery.core.ui.middleware import request_id_of

MEDIA_TYPE = "application/problem+json"
NOTHING_HERE = "There is nothing at this address, or it belongs to a project that you are not in."
_MOST_FAULTS = 20
_MOST_QUOTED = 200

# The request is sound, and the state of things stands in its way.
_CONFLICTS = {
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
_OF_THE_CLUSTER: dict[type[ChandleryError], HTTPStatus] = {
    kube.Forbidden: HTTPStatus.FORBIDDEN,
    kube.NotFound: HTTPStatus.NOT_FOUND,
    kube.AlreadyExists: HTTPStatus.CONFLICT,
    kube.Conflict: HTTPStatus.CONFLICT,
    Changed: HTTPStatus.CONFLICT,
    kube.Unavailable: HTTPStatus.SERVICE_UNAVAILABLE,
    # The console's own credentials, not the caller's.
    kube.Unauthenticated: HTTPStatus.SERVICE_UNAVAILABLE,
}


class Fault(Output):
    reason: str
    """A stable code for programs."""
    message: str
    """The cause, and the remedy where there is one."""
    field: str
    """The dotted path of the value at fault, or empty."""


class ProblemDetails(Output):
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


class HttpRefusal(Refused):
    """A refusal by the protocol, rather than by one of the product's rules."""

    def __init__(self, status: HTTPStatus, reason: str, message: str, field: str = "") -> None:
        super().__init__(Problem(reason, message, field))
        self.status = status


def problem(request: HttpRequest, status: int, problems: Iterable[Problem]) -> HttpResponse:
    faults = [Fault.model_validate(each) for each in problems][:_MOST_FAULTS]
    body = ProblemDetails(
        type="about:blank",
        title=HTTPStatus(status).phrase,
        status=status,
        detail=" ".join(f"{e.field}: {e.message}" if e.field else e.message for e in faults),
        reason=faults[0].reason,
        errors=faults,
        request_id=request_id_of(request),
    )
    response = HttpResponse(body.model_dump_json(by_alias=True), MEDIA_TYPE, status)
    if status == HTTPStatus.UNAUTHORIZED:
        response["WWW-Authenticate"] = "Bearer"
    return response


def plain_problem(request: HttpRequest, status: int, message: str) -> HttpResponse:
    """Its reason is the status's own name, such as `NotFound`."""
    reason = HTTPStatus(status).phrase.title().replace(" ", "")
    return problem(request, status, [Problem(reason, message)])


def refused(request: HttpRequest, error: ChandleryError) -> HttpResponse:
    problems = error.problems if isinstance(error, Refused) else [Problem(error.reason, str(error))]
    return problem(request, _status_of(request, error), problems)


def _status_of(request: HttpRequest, error: ChandleryError) -> HTTPStatus:
    if isinstance(error, HttpRefusal):
        return error.status
    if isinstance(error, Changed) and "If-Match" in request.headers:
        return HTTPStatus.PRECONDITION_FAILED
    if error.reason == Reason.OWN_REQUEST:
        return HTTPStatus.FORBIDDEN
    if error.reason in _CONFLICTS:
        return HTTPStatus.CONFLICT
    return _OF_THE_CLUSTER.get(type(error), HTTPStatus.UNPROCESSABLE_ENTITY)


def _ill_formed(request: HttpRequest, error: errors.ValidationError) -> HttpResponse:
    def read(fault: Json) -> Problem:
        place = fault["loc"]
        # Its first steps name the part of the request, and the endpoint's argument.
        path = ".".join(map(str, place[2:] if place[0] == "body" else place[-1:]))
        message = f"{fault['msg'].removeprefix('Value error, ')[:_MOST_QUOTED]}."
        if fault["type"] == "extra_forbidden":
            message = "There is no such field."
        elif fault["type"] == "model_type" or not path:
            message = "Give a JSON object."
        return Problem(Reason.INVALID_INPUT, message, path[:_MOST_QUOTED])

    return problem(request, HTTPStatus.BAD_REQUEST, map(read, error.errors))


def _by_ninja(request: HttpRequest, error: errors.HttpError) -> HttpResponse:
    if isinstance(error.__cause__, Refused):  # It wraps whatever the parser raises.
        return refused(request, error.__cause__)
    return plain_problem(request, error.status_code, error.message)


def answer_errors_of(api: NinjaAPI) -> None:
    api.exception_handler(ChandleryError)(refused)
    api.exception_handler(errors.ValidationError)(_ill_formed)
    api.exception_handler(errors.HttpError)(_by_ninja)
    api.exception_handler(Http404)(
        lambda request, _: plain_problem(request, HTTPStatus.NOT_FOUND, NOTHING_HERE)
    )
    api.exception_handler(PermissionDenied)(
        lambda request, error: plain_problem(request, HTTPStatus.FORBIDDEN, str(error))
    )
