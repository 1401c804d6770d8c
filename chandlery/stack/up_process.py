"""How other commands find the running `chandlery up`, and how it hears from them and systemd."""

import os
import signal
import socket
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import NoReturn, Self

import psutil
from pydantic import TypeAdapter

from chandlery.adapters.files import write_private
from chandlery.adapters.home import Home
from chandlery.adapters.processes import get_process_identity, is_alive
from chandlery.version import __version__

RESTART_SIGNAL, LEAVE_SIGNAL = signal.SIGUSR1, signal.SIGUSR2
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_ALL_SIGNALS = (*_STOP_SIGNALS, RESTART_SIGNAL, LEAVE_SIGNAL)
UNIT_VARIABLE = "CHANDLERY_SYSTEMD_UNIT"
"""Set by the unit that runs `up`, to its name without `.service`."""


@dataclass
class UpRecord:
    """What the latest `up` says about itself. The next version reads it during an upgrade."""

    pid: int
    identity: str | None
    started: float
    """When it last started or restarted. A restart keeps the process."""
    version: str
    prefix: str
    """The Python environment that it runs from."""
    unit: str
    ready: bool = False
    error: str = ""

    @classmethod
    def for_this_process(cls, unit: str) -> Self:
        pid = os.getpid()
        return cls(pid, get_process_identity(pid), time.time(), __version__, sys.prefix, unit)

    @classmethod
    def load(cls, home: Home) -> Self | None:
        with suppress(FileNotFoundError):
            return TypeAdapter(cls).validate_json((home.runtime_folder / "up.json").read_bytes())
        return None

    def save(self, home: Home) -> None:
        write_private(
            home.runtime_folder / "up.json", TypeAdapter(UpRecord).dump_json(self).decode()
        )

    def find_process(self) -> psutil.Process | None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(self.pid)
            if get_process_identity(self.pid) == self.identity and is_alive(process):
                return process
        return None


class Signals:
    """A stop signal interrupts whatever runs. The others only set a flag, so a start completes."""

    def __init__(self) -> None:
        self.stop = self.restart = self.leave = False
        self.interrupts = False
        for number in _ALL_SIGNALS:
            signal.signal(number, self._receive)

    def allow_interrupt(self) -> None:
        self.interrupts = True
        if self.stop:
            self._receive(signal.SIGTERM, None)
        # A restart blocks them, so that none arrives while there is no handler.
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _ALL_SIGNALS)

    def _receive(self, number: int, _: object) -> None:
        self.restart |= number == RESTART_SIGNAL
        self.leave |= number == LEAVE_SIGNAL
        self.stop |= number in _STOP_SIGNALS
        if self.stop and self.interrupts:
            self.interrupts = False  # The shutdown must not be interrupted halfway.
            raise KeyboardInterrupt

    def restart_process(self, environment: dict[str, str]) -> NoReturn:
        """Runs this process's command again, in its place, with the code that is installed now."""
        signal.pthread_sigmask(signal.SIG_BLOCK, _ALL_SIGNALS)
        if self.stop:
            signal.raise_signal(signal.SIGTERM)  # It stays pending, for the new program.
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], environment)  # noqa: S606


class SystemdNotifier:
    """Tells systemd that a `Type=notify` service is ready. Does nothing outside systemd."""

    def __init__(self) -> None:
        # Removed, or gunicorn would report readiness too.
        self._address = os.environ.pop("NOTIFY_SOCKET", "")

    def ready(self, status: str) -> None:
        if self._address:
            address = self._address.replace("@", "\0", self._address.startswith("@"))
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
                sender.sendto(f"READY=1\nSTATUS={status}".encode(), address)
