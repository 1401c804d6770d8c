"""`chandlery backup-store`. Its commands import lazily, so that `--help` answers at once."""

from pathlib import Path
from typing import Annotated

import typer

from chandlery.cli.failures import exit_on_error

app = typer.Typer(
    help="Keep encrypted copies of this installation's backups in an S3 store.",
    no_args_is_help=True,
)


@app.command("set")
def set_store(
    *,
    endpoint: Annotated[
        str, typer.Option(metavar="URL", help="The store, such as https://s3.example.com.")
    ],
    bucket: Annotated[str, typer.Option(metavar="NAME", help="A bucket that exists.")],
    region: Annotated[str, typer.Option(help="The bucket's region.")] = "us-east-1",
    ca_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The endpoint's private CA, in PEM.")
    ] = None,
) -> None:
    """Test a store, start copying to it, and print the recovery key.

    The keys come from AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or are asked for.
    """
    from chandlery.adapters.home import Home
    from chandlery.cli.store_access import read_bucket
    from chandlery.stack import backup_store

    with exit_on_error():
        installation = backup_store.connect(Home.from_environment())
        print(*installation.set_store(read_bucket(endpoint, bucket, region, ca_file)), sep="\n")


@app.command()
def status() -> None:
    """Show the store, and whether copies reach it. Exits with 1 if they do not."""
    from chandlery.adapters.home import Home
    from chandlery.contract.rules.backup_stores import describe_store
    from chandlery.stack import backup_store

    with exit_on_error():
        store = backup_store.connect(Home.from_environment()).read_status()
        print(describe_store(store))
        if store.problem or not store.address:
            raise typer.Exit(1)


@app.command()
def key() -> None:
    """Print the recovery key, and nothing else."""
    from chandlery.adapters.home import Home
    from chandlery.stack import backup_store

    with exit_on_error():
        print(backup_store.get_recovery_key(Home.from_environment()).text)


@app.command()
def unset() -> None:
    """Stop copying to the store. What it holds stays there."""
    from chandlery.adapters.home import Home
    from chandlery.stack import backup_store

    with exit_on_error():
        print(backup_store.connect(Home.from_environment()).unset_store())


@app.command("take-over")
def take_over() -> None:
    """Make this home the one that writes to the store, in place of any other copy of it."""
    from chandlery.adapters.home import Home
    from chandlery.stack import backup_store

    with exit_on_error():
        print(backup_store.take_over_store(Home.from_environment()))
