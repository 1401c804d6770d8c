"""Optimistic locking with `ETag` and `If-Match`."""

from http import HTTPStatus
from typing import Annotated

from django.http import HttpResponse
from django.utils.http import parse_etags, quote_etag
from ninja.params.models import Header

from chandlery.core.rest.problems import HttpProblemError
from chandlery.core.rest.schemas import OutputSchema

IfMatch = Annotated[
    str | None,
    Header(
        None,
        alias="If-Match",
        description="The `ETag` that you read. If it has changed since, the answer is 412.",
    ),
]


class VersionedOutput(OutputSchema):
    etag: str
    """For `If-Match`. It changes with what people can write, and not with progress."""


def check_if_match(if_match: str | None, version: str, name: str) -> None:
    if if_match is None or {"*", quote_etag(version)} & set(parse_etags(if_match)):
        return
    message = f"{name} has changed since you read it. Read it again, and check your change."
    if not parse_etags(if_match):
        message = "If-Match must be an ETag as you read it, with its double quotes."
    raise HttpProblemError(HTTPStatus.PRECONDITION_FAILED, "Changed", message)


def json_response(body: OutputSchema, status: HTTPStatus = HTTPStatus.OK) -> HttpResponse:
    response = HttpResponse(body.model_dump_json(by_alias=True), "application/json", status)
    if isinstance(body, VersionedOutput):
        response["ETag"] = body.etag
    return response
