"""The errors whose messages are shown to users."""

from collections.abc import Iterable
from dataclasses import dataclass


class ChandleryError(Exception):
    """An expected failure. `str()` of it names the cause, and the remedy where there is one."""

    reason = "Failed"


@dataclass(frozen=True)
class Problem:
    """One thing wrong with a request. `field` is a path below `spec`, such as `compute.cpu`."""

    reason: str
    message: str
    field: str = ""

    def __str__(self) -> str:
        return f"spec.{self.field}: {self.message}" if self.field else self.message


class RefusedError(ChandleryError):
    """A request that breaks one rule or several. The first problem gives the reason."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(" ".join(str(problem) for problem in problems))
        self.problems = problems
        self.reason = problems[0].reason


def refusal(reason: str, message: str, field: str = "") -> RefusedError:
    return RefusedError(Problem(reason, message, field))


def refuse_if_any(problems: Iterable[Problem]) -> None:
    if listed := tuple(problems):
        raise RefusedError(*listed)
