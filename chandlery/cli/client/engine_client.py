"""Starting an engine's own client, such as psql."""

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from string import Template

from chandlery.cli.client.errors import CliError, ExitCode
from chandlery.cli.client.json_input import Json
from chandlery.cli.client.logins import TOKEN_VARIABLE


def run_client(family: str, connection: Json, password: str, extra_args: Sequence[str]) -> int:
    """Runs the engine's client, and returns its exit code.

    The command comes from this release's blueprint, not from the API, so that no server chooses
    what runs here.
    """
    from chandlery.controller.families.registry import find_blueprint

    blueprint = find_blueprint(family)
    if not (blueprint and (client := blueprint.client)):
        raise no_client_error()
    program = next(filter(None, map(shutil.which, client.programs)), None)
    if program is None:
        names = " or ".join(client.programs)
        raise CliError(ExitCode.NO_CLIENT, f"Install {names}, or put it on your PATH.")
    with tempfile.TemporaryDirectory(prefix="chandlery-") as folder:
        ca_file, config = Path(folder, "ca.crt"), Path(folder, "client.xml")
        public = {key: connection[key] for key in ("host", "port", "database", "username")}
        public |= {"ca_file": ca_file, "config_file": config}
        private = public | {"password": password}
        ca_file.write_text(connection["caCertificate"], "utf-8")
        config.write_text(Template(client.config).substitute(private), "utf-8")
        env = {
            key: Template(value).substitute(private) for key, value in client.environment.items()
        }
        inherited = {
            key: value for key, value in os.environ.items() if key not in (*env, TOKEN_VARIABLE)
        }
        arguments = [Template(value).substitute(public) for value in client.arguments]
        environment = inherited | {key: value for key, value in env.items() if value}
        return _run_in_foreground([program, *arguments, *extra_args], environment)


def no_client_error() -> CliError:
    message = "Chandlery knows no client for this service. `chandlery env` gives its credentials."
    return CliError(ExitCode.NO_CLIENT, message)


def _run_in_foreground(command: list[str], environment: dict[str, str]) -> int:
    """Runs a command as a child, not by exec, so that the files can be removed afterwards."""
    with subprocess.Popen(command, env=environment) as child:
        # Ctrl-C reaches the client too, where it only cancels a query.
        previous = {signal.SIGINT: signal.signal(signal.SIGINT, signal.SIG_IGN)}
        for signum in (signal.SIGTERM, signal.SIGHUP):
            previous[signum] = signal.signal(signum, lambda number, _: child.send_signal(number))
        code = child.wait()
    for signum, handler in previous.items():
        signal.signal(signum, handler)
    return code if code >= 0 else 128 - code
