"""Shows a command's error on pages that have no form for it."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.http import HttpRequest

from chandlery.contract.errors import ChandleryError, RefusedError


def format_error(error: ChandleryError) -> str:
    problems = error.problems if isinstance(error, RefusedError) else ()
    return " ".join(problem.message for problem in problems) or str(error)


@contextmanager
def flash_errors(request: HttpRequest) -> Iterator[None]:
    """Turns a command's error into a flash message on the next page."""
    try:
        yield
    except ChandleryError as error:
        messages.error(request, format_error(error))
