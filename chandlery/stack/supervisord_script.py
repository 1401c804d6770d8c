"""Runs supervisord with log files that tolerate a full disk.

supervisord ends on an error in writing or rotating any log, and leaves its programs behind.
This file is copied into the home beside supervisord's code, so it imports nothing of ours.
"""

from contextlib import suppress
from pathlib import Path

from supervisor import loggers, supervisord


class TolerantFileHandler(loggers.RotatingFileHandler):  # type: ignore[misc]
    """Drops the lines that cannot be written, and goes on once there is room."""

    def handleError(self) -> None:
        """Reports nothing, since standard error is a file on the same disk."""

    def doRollover(self) -> None:
        with suppress(OSError, ValueError):
            super().doRollover()
        if self.stream.closed:  # type: ignore[has-type]
            with suppress(OSError):
                self.stream = Path(self.baseFilename).open("ab")  # noqa: SIM115

    def close(self) -> None:
        with suppress(OSError, ValueError):
            super().close()


if __name__ == "__main__":
    loggers.RotatingFileHandler = TolerantFileHandler
    supervisord.main()
