"""A client for the home's supervisord. Each program has one configuration file."""

import http.client
import json
import re
import shlex
import threading
import time
import xmlrpc.client
from collections.abc import Iterable, Mapping, Sequence
from configparser import ConfigParser
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from enum import IntEnum
from itertools import takewhile
from pathlib import Path
from typing import Any, Self

from chandlery.adapters.cgroups import Cgroups, ResourceLimits, format_cgroup_name
from chandlery.adapters.files import SystemAccount, read_last_line, read_tail, write_private
from chandlery.adapters.home import Home
from chandlery.adapters.ports import LOOPBACK, persistent_port
from chandlery.contract.errors import ChandleryError

SETPRIV = "/usr/bin/setpriv"
_ENV = "/usr/bin/env"
_LIMITS_KEY = "chandlery_limits"
"""A key of our own in a program's section, which supervisord ignores."""
_STOPPED_STATES = {"STOPPED", "EXITED", "FATAL"}
_SHELL_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")


class ProgramStage(IntEnum):
    """Programs start from the lowest stage up, and stop from the highest down."""

    STORE = 10
    CONTROL_PLANE = 20
    ENGINE = 30
    # Proxies stop before engines stop, so that every replica ends with every commit.
    PROXY = 40
    APPLICATION = 50


class SupervisorUnavailableError(ChandleryError):
    reason = "SupervisorUnavailable"


@dataclass(frozen=True)
class Program:
    name: str
    command: Sequence[str | Path]
    stage: ProgramStage
    environment: Mapping[str, str] = field(default_factory=dict)
    """Extra variables. They show in the process list for a moment, so none may be a secret."""
    inherit_environment: bool = False
    """Whether it gets the stack's variables, as `Supervisor.write_environment` last stored them."""
    user: SystemAccount | None = None
    one_shot: bool = False
    """Whether it is a job, which is not restarted when it ends."""
    persistent: bool = False
    """Whether the next supervisord starts it too. Other programs must be requested again."""
    stop_timeout_seconds: int = 20
    limits: ResourceLimits | None = None
    """If set, it runs in a cgroup of its own."""
    root_wrapper: Sequence[str | Path] = ()
    """A command that runs before root is given up. It gets the rest as its last arguments."""

    @classmethod
    def read_persistent(cls, file: Path) -> Self:
        """Reads a persistent program's file, also one of 0.1.0. Its user is left out."""
        (parser := ConfigParser()).read_string(file.read_text("utf-8"))
        section = parser[f"program:{file.stem}"]
        words = shlex.split(section["command"])
        inherits = words[(start := words.index(_ENV) + 1)] != "-i"
        words = words[start + (not inherits) :]
        variables = list(takewhile(lambda word: "=" in word, words))
        limits = section.get(_LIMITS_KEY)
        return cls(
            file.stem,
            words[len(variables) :],
            ProgramStage(int(section["priority"])),
            dict(variable.split("=", 1) for variable in variables),
            inherit_environment=inherits,
            persistent=True,
            stop_timeout_seconds=int(section["stopwaitsecs"]),
            limits=ResourceLimits(**json.loads(limits)) if limits else None,
        )

    def render_config(
        self,
        log: Path,
        environment_file: Path = Path("/dev/null"),
        join_script: Path | None = None,
    ) -> str:
        launcher = [_ENV, "-i"]
        if self.inherit_environment:
            launcher = ["/bin/sh", "-c", '. "$0" && exec "$@"', str(environment_file), launcher[0]]
        if self.user:
            launcher = [*_format_setpriv(self.user), *launcher]
        launcher = [*map(str, self.root_wrapper), *launcher]
        if self.limits and join_script:
            launcher = ["/bin/sh", str(join_script), format_cgroup_name(self.name), *launcher]
        variables = [f"{key}={value}" for key, value in self.environment.items()]
        settings = {
            "command": shlex.join([*launcher, *variables, *map(str, self.command)]),
            "directory": "/",
            "priority": int(self.stage),
            "autorestart": not self.one_shot,
            "startsecs": 0 if self.one_shot else 1,
            "startretries": 1_000_000,
            "stopwaitsecs": self.stop_timeout_seconds,
            "stopasgroup": self.one_shot,
            "killasgroup": True,
            "redirect_stderr": True,
            "stdout_logfile": log,
            "stdout_logfile_maxbytes": "10MB",
            "stdout_logfile_backups": 1,
            **({_LIMITS_KEY: json.dumps(asdict(self.limits))} if self.limits else {}),
        }
        return _render_section(f"program:{self.name}", settings)


@dataclass(frozen=True)
class ProgramState:
    name: str
    state: str
    seconds_since_end: int
    pid: int
    was_stopped: bool

    @property
    def has_ended(self) -> bool:
        return self.state in _STOPPED_STATES

    @property
    def is_crashing(self) -> bool:
        return self.state in {"BACKOFF", "FATAL"}


class Supervisor:
    def __init__(self, home: Home) -> None:
        self._folder = home.private_folder("supervisor")
        self._persistent_folder = home.private_folder("supervisor/lasting")
        self._transient_folder = home.private_folder("supervisor/passing")
        self._environment_file = self._transient_folder / "environment"
        self._log_folder = home.private_folder("logs")
        self._address = f"{LOOPBACK}:{persistent_port(home, 'supervisor')}"
        self._password = home.secret("supervisor")
        self._reload_lock = threading.Lock()
        self.cgroups = Cgroups(home)

    def write_config(self) -> Path:
        """Writes the configuration of a supervisord that is about to start."""
        for leftover in self._transient_folder.glob("*.conf"):
            leftover.unlink()
        self.write_environment({})
        sections: dict[str, Mapping[str, object]] = {
            "supervisord": {
                "nodaemon": True,
                "silent": True,
                "logfile": self.log_path("supervisord"),
                "pidfile": self._folder / "supervisord.pid",
                "childlogdir": self._log_folder,
                "umask": "077",
            },
            "inet_http_server": {
                "port": self._address,
                "username": "chandlery",
                "password": self._password,
            },
            "rpcinterface:supervisor": {
                "supervisor.rpcinterface_factory": "supervisor.rpcinterface:make_main_rpcinterface"
            },
            "include": {"files": "lasting/*.conf passing/*.conf"},
        }
        path = self._folder / "supervisord.conf"
        write_private(path, "\n".join(_render_section(*section) for section in sections.items()))
        return path

    def write_environment(self, variables: Mapping[str, str]) -> None:
        """Stores the variables of the programs that inherit them and start from now on.

        They are not in supervisord's own environment, which cannot change while it runs.
        """
        # With `command`, a name that the shell reserves is no reason to give up.
        lines = [
            f"command export {name}={shlex.quote(value)}\n"
            for name, value in variables.items()
            if _SHELL_NAME.fullmatch(name) and not _UNDECODED_BYTE.search(value)
        ]
        write_private(self._environment_file, "".join([*lines, "true\n"]))

    def log_path(self, name: str) -> Path:
        return self._log_folder / f"{name}.log"

    def last_log_line(self, name: str) -> str:
        return read_last_line(self.log_path(name))

    def last_exit_reason(self, name: str) -> str:
        """Reads why a program ended, such as `exit status 1`, from supervisord's own log."""
        log = read_tail(self.log_path("supervisord"), 2**16)
        _, marker, reason = log.rpartition(f" exited: {name} (")
        return reason.partition(";")[0] if marker else ""

    def is_responding(self) -> bool:
        with suppress(SupervisorUnavailableError):
            return bool(self._call("getPID"))
        return False

    def states(self, prefix: str = "") -> dict[str, ProgramState]:
        states = map(_parse_state, self._call("getAllProcessInfo"))
        return {state.name: state for state in states if state.name.startswith(prefix)}

    def state(self, name: str) -> ProgramState | None:
        """Returns one program's state. Much cheaper than `states` when many programs run."""
        with suppress(xmlrpc.client.Fault):  # There is none of that name.
            return _parse_state(self._call("getProcessInfo", name))
        return None

    def run(self, *programs: Program) -> dict[str, ProgramState]:
        """Starts the programs that are new or were stopped. Returns the states of the others.

        A running program keeps its old configuration until it is stopped and started again.
        """
        with self._reload_lock:
            for program in programs:
                self.save_program(program)
            known = self._get_states([program.name for program in programs])
            for program in programs:
                if program.name in known and known[program.name].was_stopped:
                    self._call("removeProcessGroup", known.pop(program.name).name)
            if new := [program.name for program in programs if program.name not in known]:
                self._call("reloadConfig")
            for name in new:
                self._call("addProcessGroup", name)
        return known

    def save_program(self, program: Program) -> None:
        """Writes a program's file and sets its limits, which also hold for it if it is running."""
        folder = self._persistent_folder if program.persistent else self._transient_folder
        log, join_script = self.log_path(program.name), self.cgroups.join_script
        if program.limits:
            self.cgroups.apply(program.name, program.limits)
        text = program.render_config(log, self._environment_file, join_script)
        write_private(folder / f"{program.name}.conf", text)

    def list_persistent_programs(self) -> list[Program]:
        return list(map(Program.read_persistent, sorted(self._persistent_folder.glob("*.conf"))))

    def signal(self, name: str, signal: str) -> None:
        with suppress(xmlrpc.client.Fault):  # Not running: it reads its files when it starts.
            self._call("signalProcess", name, signal)

    def stop_and_remove(self, names: Iterable[str]) -> bool:
        """Stops and forgets programs without waiting. Call it again until it returns True."""
        states, all_gone = self.states(), True
        for name in names:
            self._remove_config(name)
            if name in states and not states[name].has_ended:
                self.stop(name)
                all_gone = False
                continue
            if name in states:
                self._call("removeProcessGroup", name)
            self.cgroups.remove(name)
            for log in self._log_folder.glob(f"{name}.log*"):
                log.unlink()
        return all_gone

    def forget(self, name_suffix: str) -> None:
        """Keeps the next supervisord from starting the persistent programs whose names end so."""
        for file in self._persistent_folder.glob(f"*{name_suffix}.conf"):
            file.unlink()

    def stop_all(self) -> None:
        """Stops programs stage by stage, in parallel within a stage, which supervisord cannot."""
        stopped_from = max(ProgramStage) + 1
        while stopped_from > min(ProgramStage):
            stopped_from = max(stage for stage in ProgramStage if stage < stopped_from)
            stages = {info["name"]: info["process_prio"] for info in self._call("getAllConfigInfo")}
            while running := [
                name
                for name, state in self.states().items()
                if not state.has_ended and stages.get(name, max(ProgramStage)) >= stopped_from
            ]:
                for name in running:
                    self.stop(name)
                time.sleep(0.1)

    def remove_in_order(self, stages: Mapping[str, int]) -> None:
        """Stops and forgets these programs, from the highest stage down. Keeps their logs."""
        for stage in sorted(set(stages.values()), reverse=True):
            names = [name for name in stages if stages[name] == stage]
            while states := self._get_states(names):
                for name, state in states.items():
                    if not state.has_ended:
                        self.stop(name)
                        continue
                    with suppress(xmlrpc.client.Fault):  # It has been started again meanwhile.
                        self._call("removeProcessGroup", name)
                time.sleep(0.05)
            for name in names:
                self._remove_config(name)

    def stop(self, name: str) -> None:
        """Asks a program to stop, without waiting for it."""
        with suppress(xmlrpc.client.Fault):  # Stopping already.
            self._call("stopProcess", name, False)

    def retry_now(self, name: str) -> None:
        """Starts a failing program at once. supervisord pauses longer after each failure."""
        self.stop(name)
        with suppress(xmlrpc.client.Fault):  # It has been started or removed meanwhile.
            self._call("startProcess", name, False)

    def _get_states(self, names: Sequence[str]) -> dict[str, ProgramState]:
        """Fetches the states of these programs in one request. Unknown ones are left out."""
        calls = [{"methodName": "supervisor.getProcessInfo", "params": [name]} for name in names]
        results = self._call("multicall", calls, namespace="system")
        return {info["name"]: _parse_state(info) for info in results if "faultCode" not in info}

    def _remove_config(self, name: str) -> None:
        with self._reload_lock:
            for folder in (self._persistent_folder, self._transient_folder):
                (folder / f"{name}.conf").unlink(missing_ok=True)

    def _call(self, method: str, *arguments: object, namespace: str = "supervisor") -> Any:
        url = f"http://chandlery:{self._password}@{self._address}/RPC2"
        try:
            with xmlrpc.client.ServerProxy(url) as server:
                return getattr(server, f"{namespace}.{method}")(*arguments)
        except (OSError, http.client.HTTPException, xmlrpc.client.ProtocolError) as error:
            raise SupervisorUnavailableError("supervisord does not answer.") from error


def _format_setpriv(user: SystemAccount) -> list[str]:
    """supervisord itself cannot change to a user that has no passwd entry."""
    groups = "--init-groups" if user.has_passwd_entry else "--clear-groups"
    return [SETPRIV, f"--reuid={user.uid}", f"--regid={user.gid}", groups, "--no-new-privs"]


def _parse_state(info: Mapping[str, Any]) -> ProgramState:
    stopped = info["statename"] == "STOPPED" and info["stop"] > 0
    return ProgramState(
        info["name"], info["statename"], info["now"] - info["stop"], info["pid"], stopped
    )


def long_flags(flags: Mapping[str, object]) -> list[str]:
    return [f"--{flag}={value}" for flag, value in flags.items()]


def _render_section(name: str, settings: Mapping[str, object]) -> str:
    lines = [f"{key}={str(value).replace('%', '%%')}" for key, value in settings.items()]
    return "\n".join([f"[{name}]", *lines, ""])
