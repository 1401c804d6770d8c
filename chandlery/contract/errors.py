"""The errors whose messages are shown to users."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

E = TypeVar("E", bound=Exception)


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


class ErrorHandler(Generic[E]):
    """Passes an error of the given types to `handle`, and continues after the `with` block.

    It is a class because mypy assumes that a `@contextmanager` swallows nothing, and then does not
    check what follows a block that returns.
    """

    def __init__(self, handle: Callable[[E], object], *types: type[E]) -> None:
        self._handle, self._types = handle, types

    def __enter__(self) -> None:
        pass

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> bool:
        if not isinstance(error, self._types):
            return False
        self._handle(error)
        return True
