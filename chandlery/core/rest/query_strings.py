"""Validates the query strings of REST requests."""

from collections.abc import Collection
from http import HTTPStatus

from django.forms import BaseForm
from django.http import HttpRequest

from chandlery.contract.errors import Problem, refuse_if_any
from chandlery.contract.reasons import Reason
from chandlery.core.rest.bodies import check_storable_text
from chandlery.core.rest.problems import HttpProblemError


def check_query(request: HttpRequest, known: Collection[str]) -> None:
    """Refuses unknown or repeated parameters. If ignored, a misspelt `dry_run` would write."""
    for name, values in request.GET.lists():
        if name not in known:
            message = f"There is no such parameter. Known: {', '.join(known) or 'none'}."
        elif len(values) > 1:
            message = "Give this parameter only once."
        else:
            check_storable_text(values[0], name)
            continue
        raise HttpProblemError(HTTPStatus.BAD_REQUEST, Reason.INVALID_INPUT, message, name[:80])


def check_filters(filters: BaseForm) -> None:
    """Refuses invalid filters. A REST list uses the same filter form as its console page."""
    refuse_if_any(
        Problem(Reason.INVALID_INPUT, str(message), name)
        for name, messages in filters.errors.items()
        for message in messages
    )
