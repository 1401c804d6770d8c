"""Checks what runs on a home: its units, processes and ports, and its mail."""

import json
import socket
from collections.abc import Iterator
from contextlib import suppress

from chandlery.adapters.home import Home
from chandlery.adapters.https import HttpsSettings
from chandlery.adapters.ports import LOOPBACK, format_address, is_port_free, persistent_ports
from chandlery.adapters.supervisor import ProgramState, Supervisor
from chandlery.cli.doctor.findings import DoctorFinding, failed, passed, warned
from chandlery.stack import control, daemon, https_proxy, metrics_address
from chandlery.stack.systemd import systemctl, units
from chandlery.stack.up_process import UpRecord
from chandlery.version import __version__


def check_units(home: Home) -> Iterator[DoctorFinding]:
    if (names := units.find_installed(home)) is None:
        yield warned(
            f"{units.get_unit_folder()} has no units for this home, so it may not start at boot."
            " Run `chandlery systemd install`."
        )
        return
    for unit in names.both:
        enabled, active = (systemctl.query(verb, unit) for verb in ("is-enabled", "is-active"))
        if enabled != "enabled":
            remedy = systemctl.format_command("enable", unit)
            yield failed(f"{unit} is {enabled}, so it does not start at boot. Run `{remedy}`.")
        if active != "active":
            journal = systemctl.format_command("-u", unit, program="journalctl")
            yield failed(f"{unit} is {active}. See `{journal}`, and run `chandlery restart`.")
        if (enabled, active) == ("enabled", "active"):
            yield passed(f"{unit} is enabled and active.")
    if not units.runs_this_installation(names):
        yield failed(
            "The units do not run this installation of Chandlery."
            " Run `chandlery systemd install` with your options."
        )
    if not systemctl.starts_at_boot():
        yield failed(systemctl.format_lingering_remedy())


def check_processes(home: Home) -> Iterator[DoctorFinding]:
    yield _check_up(home)
    supervisor = Supervisor(home)
    if not (daemon.is_running(home) and supervisor.is_responding()):
        yield failed(f"supervisord is not running, so no database is. {_format_start(home)}")
        return
    own, engines = daemon.list_own_programs(home), 0
    for name, state in supervisor.states().items():
        # A job ends, and the controller stops an engine on purpose.
        if state.is_crashing or (name in own and state.state != "RUNNING"):
            yield _describe_failure(supervisor, state)
        elif name in own:
            yield passed(f"{name} is running.")
        else:
            engines += state.state == "RUNNING"
    yield passed(f"supervisord is running. Programs of databases: {engines}.")


def _check_up(home: Home) -> DoctorFinding:
    record = UpRecord.load(home)
    if not (record and record.find_process()):
        cause = f" It last failed with: {record.error}" if record and record.error else ""
        return failed(f"`chandlery up` is not running.{cause} {_format_start(home)}")
    if record.version != __version__:
        return failed(
            f"Version {record.version} is running, and {__version__} is installed."
            " Run `chandlery upgrade`."
        )
    if not record.ready:
        return warned("`chandlery up` is starting or stopping. Check again in a minute.")
    return passed(f"`chandlery up` {record.version} is running.")


def _describe_failure(supervisor: Supervisor, state: ProgramState) -> DoctorFinding:
    log = supervisor.log_path(state.name)
    if state.is_crashing:
        last = supervisor.last_log_line(state.name)
        return failed(f"{state.name} keeps stopping: {last} (see {log}).")
    return failed(f"{state.name} is {state.state.lower()}. See {log}, and run `chandlery restart`.")


def _format_start(home: Home) -> str:
    return f"Run `chandlery {'restart' if units.find_installed(home) else 'up'}`."


def check_ports(home: Home) -> Iterator[DoctorFinding]:
    ports = persistent_ports(home)
    if console := home.read_state().get("console.port"):
        ports["the console"] = console
    if (https := HttpsSettings.load(home)).url:
        ports[https_proxy.PROGRAM_NAME] = https.port
    if not daemon.is_running(home):
        taken = {name: port for name, port in ports.items() if not is_port_free(port)}
        for name, port in taken.items():
            yield failed(
                f"Port {port}, which this home keeps for {name}, is taken."
                f" `ss -ltnp 'sport = :{port}'` names the program to stop."
            )
        if not taken:
            yield passed("Every port that this home keeps is free.")
        return
    if not control.find_up(home):
        return
    # The console may listen on any of this machine's addresses.
    expected = {"the console", "telemetry", *daemon.list_own_programs(home)} & set(ports)
    silent = sorted(name for name in expected if is_port_free(ports[name], "0.0.0.0"))  # noqa: S104
    for name in silent:
        yield failed(f"Nothing listens on port {ports[name]}, for {name}. Run `chandlery restart`.")
    if console and not silent:
        yield passed(f"The console listens on port {console}, and the stack on its own ports.")
    host, port = metrics_address.resolve(home, control.get_stack_environment(home))
    address = format_address(host, port)
    if _accepts_connections({"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host), port):  # noqa: S104
        yield passed(f"Metrics are at http://{address}/metrics.")
    else:
        yield failed(
            f"Metrics are not served on {address}."
            f" Check {metrics_address.VARIABLE}, and run `chandlery restart`."
        )


def _accepts_connections(host: str, port: int) -> bool:
    with suppress(OSError), socket.create_connection((host, port), timeout=3):
        return True
    return False


def check_mail(home: Home) -> Iterator[DoctorFinding]:
    variables = control.get_stack_environment(home)
    result = control.run_python(home, variables, "-m", "django", "check_mail")
    if result.returncode:
        yield failed("Not checked: " + result.stderr.strip().rpartition("\n")[2])
        return
    mail = json.loads(result.stdout)
    yield {"good": passed, "warn": warned, "bad": failed}[mail["state"]](mail["summary"])
