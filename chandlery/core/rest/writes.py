"""The query parameters and responses of endpoints that write."""

from http import HTTPStatus

from django.http import HttpResponse

from chandlery.core.rest.etags import json_response
from chandlery.core.rest.schemas import OutputSchema, QueryParams


class WriteParams(QueryParams):
    """Gives an endpoint support for dry runs and for `Idempotency-Key`."""

    dry_run: bool = False
    """Check everything and change nothing. The answer is 200, with what would be stored."""

    def build_response(
        self, body: OutputSchema, status: HTTPStatus, location: str = ""
    ) -> HttpResponse:
        if self.dry_run:
            return json_response(body)
        response = json_response(body, status)
        if location:
            response["Location"] = location
        return response
