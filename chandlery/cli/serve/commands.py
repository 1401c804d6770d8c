"""`chandlery serve`: one command for each process of a deployment."""

import logging
import os
from typing import Annotated

import typer

from chandlery.adapters.shutdown import create_stop_event
from chandlery.cli.failures import exit_on_error

app = typer.Typer(
    help="Run one process of a deployment, as the Helm chart does.", no_args_is_help=True
)


@app.command()
def web() -> None:
    """Serve the console and its API on port 8000."""
    _run_console_command("serve_web")


@app.command()
def mirror() -> None:
    """Copy the cluster into the database, while holding the mirror's Lease."""
    _run_console_command("serve_mirror", stop=create_stop_event())


@app.command()
def worker() -> None:
    """Send mail and call webhooks."""
    _run_console_command("serve_worker")


@app.command()
def controller(
    plane: Annotated[str, typer.Argument(help="The name of the ServiceDataPlane.")],
) -> None:
    """Run a Kubernetes data plane, while holding the controller's Lease."""
    from chandlery.cli.serve.controller import run

    with exit_on_error():
        run(plane)


def _run_console_command(name: str, **options: object) -> None:
    import django
    from django.core.management import call_command

    os.environ.update(DJANGO_SETTINGS_MODULE="console.settings", CHANDLERY_DEPLOYED="on")
    with exit_on_error():
        django.setup()
        logging.captureWarnings(capture=True)
        call_command(name, **options)
