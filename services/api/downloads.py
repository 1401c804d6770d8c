"""The REST endpoint that downloads a service's data."""

from http import HTTPStatus

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from ninja import Router

from chandlery.adapters.telemetry import TelemetryUnavailableError
from chandlery.contract.errors import RefusedError
from chandlery.contract.reasons import Reason
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.policy import Action
from chandlery.core.rest.problems import HttpProblemError, problem_response
from services.download_response import DUMP_MEDIA_TYPE, download_response
from services.queries import access_service_or_retained

router = Router(tags=["Backups"], by_alias=True)
_RETRY_SECONDS = 30
_FILE_RESPONSE = {
    "description": "The dump. `Content-Disposition` suggests a name for the file.",
    "content": {DUMP_MEDIA_TYPE: {"schema": {"type": "string", "format": "binary"}}},
}


@router.post(
    "/projects/{project}/services/{service}/download",
    openapi_extra={"responses": {200: _FILE_RESPONSE}},
)
def download_data(request: HttpRequest, project: str, service: str) -> HttpResponseBase:
    """Streams the data in the engine's portable format. Each call is on the audit record.

    If the dump fails halfway, the response ends without its last chunk.
    """
    row = access_service_or_retained(get_actor(request), project, service, Action.REVEAL)
    try:
        return download_response(request, row)
    except TelemetryUnavailableError as error:
        raise HttpProblemError(HTTPStatus.SERVICE_UNAVAILABLE, error.reason, str(error)) from error
    except RefusedError as error:
        if error.reason != Reason.TOO_MANY_DOWNLOADS:
            raise
        response = problem_response(request, HTTPStatus.TOO_MANY_REQUESTS, error.problems)
        response["Retry-After"] = _RETRY_SECONDS
        return response
