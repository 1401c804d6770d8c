"""Showing a command's failure where no form can."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.http import HttpRequest

from chandlery.contract.errors import ChandleryError, RefusedError


def format_error(error: ChandleryError) -> str:
    problems = error.problems if isinstance(error, RefusedError) else ()
    return " ".join(each.message for each in problems) or str(error)


@contextmanager
def flash_errors(request: HttpRequest) -> Iterator[None]:
    """Shows on the next page why the command within failed."""
    try:
        yield
    except ChandleryError as error:
        messages.error(request, format_error(error))
