"""Starts, adopts and stops the stack's supervisord, and every process under it."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from importlib import resources
from pathlib import Path
from typing import Any

import psutil

from chandlery.adapters.cgroups import Cgroups
from chandlery.adapters.files import write_private
from chandlery.adapters.home import Home
from chandlery.adapters.polling import poll_until
from chandlery.adapters.processes import get_process_identity, is_alive
from chandlery.adapters.supervisor import Program, Supervisor, SupervisorUnavailableError
from chandlery.contract.errors import ChandleryError
from chandlery.contract.meta import utc_now
from chandlery.stack import isolation

_SESSION_KEY, _IDENTITY_KEY = "supervisor.session", "supervisor.identity"
_ADOPTABLE_FILE, _PROGRAMS_FILE = "adoptable", "programs.json"
_START_REVISION = 2
"""Raise it when running engines must be stopped once to be migrated. 2 gave them their users."""
# supervisord gets no others, since its children would inherit them after they were unset.
_INTERPRETER_VARIABLES = ("PATH", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "LD_LIBRARY_PATH")
_SCRIPT = "supervisord_script"
_START_TIMEOUT_SECONDS = 180
_STOP_TIMEOUT_SECONDS = 90


@dataclass(frozen=True)
class SupervisorDaemon:
    home: Home
    supervisor: Supervisor
    process: psutil.Process
    child: subprocess.Popen[bytes] | None = None
    """None if it was adopted."""
    started_at: datetime = field(default_factory=utc_now)

    def start(self, *programs: Program) -> None:
        """Starts programs that belong to this run of `up`, and that a restart replaces."""
        stages = list_own_programs(self.home) | {item.name: item.stage for item in programs}
        write_private(self.home.runtime_folder / _PROGRAMS_FILE, json.dumps(stages))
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
        if not is_alive(self.process):
            raise self._program_error("supervisord", "stopped")

    def _program_error(self, name: str, what: str) -> ChandleryError:
        return ChandleryError(
            f"{name} {what}: {self.supervisor.last_log_line(name)}"
            f" (see {self.supervisor.log_path(name)})"
        )


@contextmanager
def run_supervisord(home: Home) -> Iterator[SupervisorDaemon]:
    """Runs supervisord for the length of a `with` block."""
    try:
        yield (daemon := start(home))
    finally:
        stop(home)
    if daemon.child:
        daemon.child.wait()


def start(home: Home) -> SupervisorDaemon:
    """Starts supervisord, and with it the engines. It outlives this process."""
    supervisor = Supervisor(home)
    config = supervisor.write_config()
    supervisor.cgroups.set_up()
    isolation.prepare_home(home)
    supervisor.write_environment(os.environ | {"CHANDLERY_HOME": str(home.root)})
    (home.runtime_folder / _PROGRAMS_FILE).unlink(missing_ok=True)
    environment = {name: os.environ[name] for name in _INTERPRETER_VARIABLES if name in os.environ}
    environment["CHANDLERY_HOME"] = str(home.root)
    script = _copy_supervisor(home) / f"{_SCRIPT}.py"
    # In a session of its own, Ctrl-C reaches only us, and its descendants can always be found.
    with supervisor.log_path("supervisord").open("ab") as log:
        child = subprocess.Popen(
            [sys.executable, "-S", script, "-c", config],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd="/",
            env=environment,
            start_new_session=True,
        )
    try:
        process = psutil.Process(child.pid)
        with home.locked_state() as state:
            state[_IDENTITY_KEY] = get_process_identity(process.pid)
            state[_SESSION_KEY] = [process.pid, process.create_time()]
    except BaseException:
        child.terminate()  # `stop` could not find it.
        raise
    daemon = SupervisorDaemon(home, supervisor, process, child)
    daemon.wait_until(supervisor.is_responding, "supervisord")
    write_private(home.runtime_folder / _ADOPTABLE_FILE, _format_marker(process.pid))
    return daemon


def _copy_supervisor(home: Home) -> Path:
    """Copies supervisord's code into the home, since an upgrade replaces the installed one."""
    folder = home.runtime_folder / "python"
    shutil.rmtree(folder, ignore_errors=True)
    source = str(resources.files("supervisor"))
    shutil.copytree(source, folder / "supervisor", ignore=shutil.ignore_patterns("tests"))
    shutil.copy(Path(__file__).with_name(f"{_SCRIPT}.py"), folder)
    return folder


def can_adopt(home: Home) -> bool:
    """Returns whether a supervisord runs that `adopt` can take over.

    It cannot take one that was stopping, nor one of 0.1.0, whose environment holds old settings,
    nor one whose engines were started in another way than `start` does now.
    """
    marker, session = home.runtime_folder / _ADOPTABLE_FILE, _get_session(home)
    return (
        bool(session)
        and marker.exists()
        and marker.read_text() == _format_marker(session[0])
        and Supervisor(home).is_responding()
    )


def _format_marker(pid: int) -> str:
    return f"{_START_REVISION} {get_process_identity(pid)}"


def adopt(home: Home) -> SupervisorDaemon:
    """Takes over the running supervisord. What starts from now on gets this process's variables."""
    supervisor = Supervisor(home)
    supervisor.write_environment(os.environ)
    return SupervisorDaemon(home, supervisor, psutil.Process(_get_session(home)[0]))


def stop_own_programs(home: Home) -> None:
    """Stops what `up` started. Engines, their proxies, Patroni's etcd and jobs keep running."""
    Supervisor(home).remove_in_order(list_own_programs(home))
    (home.runtime_folder / _PROGRAMS_FILE).unlink(missing_ok=True)


def list_own_programs(home: Home) -> dict[str, int]:
    """Returns the stage of each program that `up` has started."""
    file = home.runtime_folder / _PROGRAMS_FILE
    return dict(json.loads(file.read_text())) if file.exists() else {}


def stop(home: Home) -> None:
    """Ends this home's processes, also those left by an `up` or a supervisord that was killed."""
    (home.runtime_folder / _ADOPTABLE_FILE).unlink(missing_ok=True)
    session = _get_session(home)
    if session and _session_processes(*session):
        with suppress(SupervisorUnavailableError):
            Supervisor(home).stop_all()
        for signal in (psutil.Process.terminate, psutil.Process.kill):
            for process in _session_processes(*session):
                with suppress(psutil.NoSuchProcess):
                    signal(process)
            poll_until(lambda: not _session_processes(*session), _STOP_TIMEOUT_SECONDS)
    Cgroups(home).remove_all()
    (home.runtime_folder / "environment").unlink(missing_ok=True)  # It may hold passwords.
    with suppress(OSError):  # On a full disk it stays, and is known to be over by its identity.
        clear_session(home)


def _get_session(home: Home) -> list[Any]:
    """Returns supervisord's PID and start time. The latter moves when the clock is set."""
    state = home.read_state()
    session = list(state.get(_SESSION_KEY, []))
    if session and state.get(_IDENTITY_KEY, "") == get_process_identity(session[0]):
        with suppress(psutil.NoSuchProcess):
            session[1] = psutil.Process(session[0]).create_time()
    return session


def is_running(home: Home) -> bool:
    session = _get_session(home)
    return bool(session and _session_processes(*session))


def clear_session(home: Home) -> None:
    with home.locked_state() as state:
        state.pop(_SESSION_KEY, None)
        state.pop(_IDENTITY_KEY, None)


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
