"""Shows a command's error on pages that have no form for it."""

from django.contrib import messages
from django.http import HttpRequest

from chandlery.contract.errors import ChandleryError, ErrorHandler, RefusedError


def format_error(error: ChandleryError) -> str:
    problems = error.problems if isinstance(error, RefusedError) else ()
    return " ".join(problem.message for problem in problems) or str(error)


def flash_errors(request: HttpRequest) -> ErrorHandler[ChandleryError]:
    """Turns a command's error into a flash message on the next page."""
    return ErrorHandler(lambda error: messages.error(request, format_error(error)), ChandleryError)
