"""Refusals that point to another page."""

from dataclasses import dataclass

from django.utils.html import format_html

from chandlery.contract.errors import Problem


@dataclass(frozen=True)
class LinkedProblem(Problem):
    """A problem with a link, which pages add. REST and the CLI show the message alone."""

    url: str = ""
    link_text: str = ""


def with_link(problem: Problem) -> Problem:
    """Returns the problem as a page shows it. One with a link belongs to no field, since the
    summary of errors makes a field's message a link to that field."""
    if not isinstance(problem, LinkedProblem):
        return problem
    link = problem.url, problem.link_text
    return Problem(problem.reason, format_html('{} <a href="{}">{}</a>', problem.message, *link))
