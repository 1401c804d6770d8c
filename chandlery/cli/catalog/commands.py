"""The `chandlery catalog` commands. They import lazily, so that `--help` answers at once."""

from pathlib import Path
from typing import Annotated

import typer

from chandlery.cli.failures import exit_on_error

app = typer.Typer(
    help="Keep the catalog in Git: check it, compare it, publish it.", no_args_is_help=True
)

FolderArgument = Annotated[Path, typer.Argument(metavar="[DIR]", help="The catalog's folder.")]
ClusterOption = Annotated[
    str | None,
    typer.Option("--cluster", help="A folder under clusters/. Needed if there are several."),
]
KubeconfigOption = Annotated[
    Path | None,
    typer.Option(help="Default: $KUBECONFIG if set, else this home's cluster, else kubectl's."),
]
KubernetesOption = Annotated[
    bool, typer.Option("--kubernetes", help="For engines that run in a cluster, under operators.")
]


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    kubernetes: KubernetesOption = False,
    kubeconfig: KubeconfigOption = None,
    *,
    standard: Annotated[
        bool, typer.Option("--standard", help="Start from the standard plans, and read no cluster.")
    ] = False,
) -> None:
    """Start a catalog from the one that is running, with its lock and a pre-push hook."""
    from chandlery.cli.catalog.scaffold import initialize

    with exit_on_error():
        print(*initialize(folder, kubeconfig, kubernetes=kubernetes, standard=standard), sep="\n")


@app.command()
def check(
    folder: FolderArgument = Path(),
    *,
    update: Annotated[
        bool, typer.Option("--update", help="Record new revisions, and renew the sizing table.")
    ] = False,
) -> None:
    """Validate every cluster's catalog. Fails if content changed under an unchanged revision."""
    from chandlery.cli.catalog.checks import check_catalog

    with exit_on_error():
        for cluster, objects in check_catalog(folder, update=update).items():
            print(f"{cluster}: {len(objects)} objects, all in order.")


@app.command()
def diff(
    folder: FolderArgument = Path(),
    cluster: ClusterOption = None,
    kubeconfig: KubeconfigOption = None,
) -> None:
    """Show what apply would change, whom that touches, and what would stop being offered."""
    from chandlery.cli.catalog import publish

    with exit_on_error():
        print(*publish.diff(folder, cluster, kubeconfig), sep="\n")


@app.command()
def apply(
    folder: FolderArgument = Path(),
    cluster: ClusterOption = None,
    kubeconfig: KubeconfigOption = None,
) -> None:
    """Check the catalog, then create and update its objects on the cluster. It never deletes."""
    from chandlery.cli.catalog import publish

    with exit_on_error():
        for line in publish.apply(folder, cluster, kubeconfig):
            print(line)


@app.command()
def qualify(
    plan: str,
    project: Annotated[str, typer.Option(help="The ID of the project in which to try it.")],
    timeout: Annotated[int, typer.Option(min=1, help="The seconds that one wait may take.")] = 600,
    kubeconfig: KubeconfigOption = None,
) -> None:
    """Prove a published plan: create, write a row, back up, restore, read the row, delete."""
    from chandlery.cli.catalog.qualify import PlanQualification
    from chandlery.cli.connection import connect

    with exit_on_error():
        PlanQualification(connect(kubeconfig), project, plan, timeout, typer.echo).run()
        print(f"{plan} is qualified.")


@app.command()
def digest(family: str, kubernetes: KubernetesOption = False) -> None:
    """Print a family's blueprint digest, for a class's spec.blueprint.expectedDigest."""
    from chandlery.contract.errors import ChandleryError
    from chandlery.controller.families.registry import blueprints_for_driver

    blueprints = blueprints_for_driver("kubernetes" if kubernetes else "local")
    with exit_on_error():
        if family not in blueprints:
            raise ChandleryError(f"There is no family {family}. Choose {' or '.join(blueprints)}.")
        print(blueprints[family].digest())
