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


def run_client(family: str, connection: Json, password: str, more: Sequence[str]) -> int:
    """By this release's own blueprint, not the API's copy: no server chooses what runs here."""
    from chandlery.controller.families.registry import find_blueprint

    blueprint = find_blueprint(family)
    if not (blueprint and (client := blueprint.client)):
        raise no_client_error()
    program = next(filter(None, map(shutil.which, client.programs)), None)
    if program is None:
        wanted = " or ".join(client.programs)
        raise CliError(ExitCode.NO_CLIENT, f"Install {wanted}, or put it on your PATH.")
    with tempfile.TemporaryDirectory(prefix="chandlery-") as folder:
        authority, config = Path(folder, "ca.crt"), Path(folder, "client.xml")
        public = {key: connection[key] for key in ("host", "port", "database", "username")}
        public |= {"ca_file": authority, "config_file": config}
        private = public | {"password": password}
        authority.write_text(connection["caCertificate"], "utf-8")
        config.write_text(Template(client.config).substitute(private), "utf-8")
        own = {key: Template(each).substitute(private) for key, each in client.environment.items()}
        inherited = {
            key: each for key, each in os.environ.items() if key not in (*own, TOKEN_VARIABLE)
        }
        arguments = [Template(each).substitute(public) for each in client.arguments]
        environment = inherited | {key: each for key, each in own.items() if each}
        return _run_in_foreground([program, *arguments, *more], environment)


def no_client_error() -> CliError:
    message = "Chandlery knows no client for this service. `chandlery env` gives its credentials."
    return CliError(ExitCode.NO_CLIENT, message)


def _run_in_foreground(command: list[str], environment: dict[str, str]) -> int:
    """This process stays, to remove the files afterwards."""
    with subprocess.Popen(command, env=environment) as child:
        # Ctrl-C reaches the client too, where it only cancels a query.
        before = {signal.SIGINT: signal.signal(signal.SIGINT, signal.SIG_IGN)}
        for each in (signal.SIGTERM, signal.SIGHUP):
            before[each] = signal.signal(each, lambda number, _: child.send_signal(number))
        code = child.wait()
    for each, handler in before.items():
        signal.signal(each, handler)
    return code if code >= 0 else 128 - code
