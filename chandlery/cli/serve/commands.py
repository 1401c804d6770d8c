from typing import Annotated

import typer

from chandlery.cli.failures import exit_on_error

app = typer.Typer(
    help="Run one process of a deployment, as the Helm chart does.", no_args_is_help=True
)


@app.command()
def web() -> None:
    """The pages, on port 8000."""
    from chandlery.cli.serve.web import run

    with exit_on_error():
        run()


@app.command()
def mirror() -> None:
    """Copy the cluster into the database, while holding the mirror's Lease."""
    from chandlery.cli.serve.mirror import run

    with exit_on_error():
        run()


@app.command()
def worker() -> None:
    """Send mail and call webhooks."""
    from chandlery.cli.serve.worker import run

    with exit_on_error():
        run()


@app.command()
def controller(
    plane: Annotated[str, typer.Argument(help="The name of its ServiceDataPlane.")],
) -> None:
    """Run a Kubernetes data plane, while holding the controller's Lease."""
    from chandlery.cli.serve.controller import run

    with exit_on_error():
        run(plane)
