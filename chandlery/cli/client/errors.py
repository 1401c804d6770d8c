"""The client's error, and its exit codes."""

from enum import IntEnum


class ExitCode(IntEnum):
    """The exit codes, which scripts rely on. docs/reference/cli.md lists them."""

    OTHER = 1
    USAGE = 2
    NOT_LOGGED_IN = 3
    FORBIDDEN = 4
    NOT_FOUND = 5
    REFUSED = 6
    FAILED = 7
    TIMED_OUT = 8
    UNAVAILABLE = 9
    NO_CLIENT = 127


class CliError(Exception):
    def __init__(self, code: ExitCode, message: str, reason: str = "") -> None:
        super().__init__(message)
        self.code, self.reason = code, reason
