"""Starts and stops the stack's supervisord, and every process under it."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime

import psutil

from chandlery.adapters.home import Home
from chandlery.adapters.polling import poll_until
from chandlery.adapters.supervisor import Program, Supervisor, SupervisorUnavailableError
from chandlery.contract.errors import ChandleryError
from chandlery.contract.meta import utc_now

_SESSION_KEY = "supervisor.session"
_START_TIMEOUT_SECONDS = 180
_STOP_TIMEOUT_SECONDS = 90


@dataclass(frozen=True)
class SupervisorDaemon:
    supervisor: Supervisor
    process: subprocess.Popen[bytes]
    started_at: datetime = field(default_factory=utc_now)

    def start(self, *programs: Program) -> None:
        self.supervisor.run(*programs)

    def wait_until(self, ready: Callable[[], object], *programs: str) -> None:
        """Waits until `ready` is true. Fails as soon as one of `programs` crashes or ends."""

        def is_ready() -> bool:
            if ready():
                return True
            self.check_alive()
            with suppress(SupervisorUnavailableError):
                states = self.supervisor.states()
                for name in programs:
                    if name in states and (states[name].is_crashing or states[name].has_ended):
                        raise self._program_error(name, "stopped")
            return False

        if not poll_until(is_ready, _START_TIMEOUT_SECONDS):
            late = f"was not ready after {_START_TIMEOUT_SECONDS} s"
            raise self._program_error(programs[0], late)

    def check_alive(self) -> None:
        if self.process.poll() is not None:
            raise self._program_error("supervisord", "stopped")

    def _program_error(self, name: str, what: str) -> ChandleryError:
        return ChandleryError(
            f"{name} {what}: {self.supervisor.last_log_line(name)}"
            f" (see {self.supervisor.log_path(name)})"
        )


@contextmanager
def run_supervisord(home: Home) -> Iterator[SupervisorDaemon]:
    supervisor = Supervisor(home)
    command = [
        sys.executable,
        "-m",
        "supervisor.supervisord",
        "-c",
        str(supervisor.write_config()),
    ]
    # In a session of its own, Ctrl-C reaches only us, and its descendants can always be found.
    with supervisor.log_path("supervisord").open("ab") as log:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd="/",
            start_new_session=True,
        )
    try:
        with home.locked_state() as state:
            state[_SESSION_KEY] = [process.pid, psutil.Process(process.pid).create_time()]
        daemon = SupervisorDaemon(supervisor, process)
        daemon.wait_until(supervisor.is_responding, "supervisord")
        yield daemon
    finally:
        stop(home)
        process.terminate()
        process.wait()


def stop(home: Home) -> None:
    """Ends this home's processes, also those left by an `up` or a supervisord that was killed."""
    with home.locked_state() as state:
        session = state.get(_SESSION_KEY)
    if session and _session_processes(*session):
        with suppress(SupervisorUnavailableError):
            Supervisor(home).stop_all()
        for signal in (psutil.Process.terminate, psutil.Process.kill):
            for process in _session_processes(*session):
                with suppress(psutil.NoSuchProcess):
                    signal(process)
            poll_until(lambda: not _session_processes(*session), _STOP_TIMEOUT_SECONDS)
    clear_session(home)


def is_running(home: Home) -> bool:
    with home.locked_state() as state:
        session = state.get(_SESSION_KEY)
    return bool(session and _session_processes(*session))


def clear_session(home: Home) -> None:
    with home.locked_state() as state:
        state.pop(_SESSION_KEY, None)


def _session_processes(leader: int, started: float) -> list[psutil.Process]:
    # After a reboot, or once the PID has been reused, the session is someone else's.
    if started < psutil.boot_time():
        return []
    with suppress(psutil.NoSuchProcess):
        if abs(psutil.Process(leader).create_time() - started) > 2:
            return []
    processes = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if os.getsid(process.pid) == leader and process.status() != psutil.STATUS_ZOMBIE:
                processes.append(process)
    return processes
