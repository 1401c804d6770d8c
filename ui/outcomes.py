"""One command for each of several things, with a result for each."""

from collections.abc import Callable
from dataclasses import dataclass

from contract.errors import ChandleryError, Refused


@dataclass(frozen=True)
class Outcome:
    title: str
    caption: str
    href: str
    done: bool
    words: str


def in_words(error: ChandleryError) -> str:
    problems = error.problems if isinstance(error, Refused) else ()
    return " ".join(each.message for each in problems) or str(error)


def attempt(title: str, caption: str, href: str, command: Callable[[], str]) -> Outcome:
    """`command` says what it did. Its failure does not keep the others from their turn."""
    try:
        return Outcome(title, caption, href, True, command())
    except ChandleryError as error:
        return Outcome(title, caption, href, False, in_words(error))
