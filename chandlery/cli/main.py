"""The `chandlery` entry point. Commands import lazily, so that `--help` answers at once."""

import os
from pathlib import Path
from typing import Annotated

import typer

from chandlery.cli import backup, backup_store, lifecycle, recover, systemd
from chandlery.cli.catalog import commands as catalog
from chandlery.cli.client import commands as client
from chandlery.cli.failures import exit_on_error
from chandlery.cli.serve import commands as serve
from chandlery.version import __version__

app = typer.Typer(
    help="Chandlery: a self-service console for managed databases.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
_INSTALLATION_PANEL = "Running an installation"
client.register_commands(app)
app.add_typer(catalog.app, name="catalog", rich_help_panel=_INSTALLATION_PANEL)
app.add_typer(serve.app, name="serve", rich_help_panel=_INSTALLATION_PANEL)
app.add_typer(backup_store.app, name="backup-store", rich_help_panel=_INSTALLATION_PANEL)
app.add_typer(systemd.app, name="systemd", rich_help_panel=_INSTALLATION_PANEL)


def _print_version(requested: bool) -> None:
    if requested:
        typer.echo(f"chandlery {__version__}")
        raise typer.Exit


@app.callback()
def _global_options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Show the version and exit."
        ),
    ] = False,
) -> None:
    pass


@app.command(rich_help_panel=_INSTALLATION_PANEL)
def up(
    *,
    demo: Annotated[
        bool, typer.Option("--demo", help="Add demo projects, and an account for each role.")
    ] = False,
    port: Annotated[
        int | None,
        typer.Option(min=1, max=65535, help="The console's port: 8000, or the one used last time."),
    ] = None,
    host: Annotated[
        str, typer.Option(help="The IPv4 address on which the console listens.")
    ] = "127.0.0.1",
    public_host: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Serve other machines, which reach this one by this DNS name or IP address."
            " The home keeps it.",
        ),
    ] = None,
    loopback_only: Annotated[
        bool,
        typer.Option("--loopback-only", help="Forget --public-host, and serve this machine only."),
    ] = False,
    https_port: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=65535,
            help="The console's HTTPS port at the public host: 8443, or the one used last time."
            " 0 turns HTTPS off.",
        ),
    ] = None,
    tls_cert: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            readable=False,
            help="The console's certificate chain in PEM, reloaded when it changes."
            " The home keeps the path.",
        ),
    ] = None,
    tls_key: Annotated[
        Path | None,
        typer.Option(metavar="FILE", readable=False, help="The private key of --tls-cert."),
    ] = None,
    own_ca: Annotated[
        bool, typer.Option("--own-ca", help="Forget --tls-cert, and use the home's own CA.")
    ] = False,
    kubeconfig: Annotated[
        Path | None,
        typer.Option(help="Use this cluster (1.30 or newer) in place of the embedded one."),
    ] = None,
) -> None:
    """Start the whole stack, and run it until interrupted. State is kept in CHANDLERY_HOME."""
    from chandlery.stack.public_access import PublicOptions
    from chandlery.stack.up import UpOptions, run

    public = PublicOptions(public_host, loopback_only, https_port, tls_cert, tls_key, own_ca)
    with exit_on_error():
        run(UpOptions(demo, port, host, kubeconfig, public))


for command in (lifecycle.restart, lifecycle.down, lifecycle.upgrade, lifecycle.rollback):
    app.command(rich_help_panel=_INSTALLATION_PANEL)(command)
app.command(rich_help_panel=_INSTALLATION_PANEL)(backup.backup)
app.command(rich_help_panel=_INSTALLATION_PANEL)(backup.restore)
app.command(rich_help_panel=_INSTALLATION_PANEL)(recover.recover)
app.command(rich_help_panel=_INSTALLATION_PANEL)(recover.rebuild)


@app.command(rich_help_panel=_INSTALLATION_PANEL)
def doctor(
    *,
    kubeconfig: Annotated[
        Path | None, typer.Option(help="Check only this cluster, as for `chandlery catalog`.")
    ] = None,
) -> None:
    """Check this installation or a cluster, and say what to do. Changes nothing."""
    from chandlery.cli.doctor.report import print_report

    with exit_on_error():
        if not print_report(kubeconfig):
            raise typer.Exit(1)


@app.command(
    # A `--help` after the management command's name is that command's.
    context_settings={
        "allow_extra_args": True,
        "allow_interspersed_args": False,
        "ignore_unknown_options": True,
    },
    rich_help_panel=_INSTALLATION_PANEL,
)
def manage(context: typer.Context) -> None:
    """Run a Django management command, such as add_user, on this installation.

    `chandlery manage help` lists them.
    """
    from django.core.management import execute_from_command_line

    from chandlery.adapters.environment import get_bool
    from chandlery.adapters.home import Home
    from chandlery.stack import settings_file

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "console.settings")
    with exit_on_error():
        if not get_bool("CHANDLERY_DEPLOYED", "off"):  # A pod has no home.
            settings_file.apply(Home.from_environment())
        execute_from_command_line(["chandlery manage", *context.args])
