"""`chandlery catalog init`: creates a catalog folder, with its lock and its Git hook."""

import shutil
import subprocess
from pathlib import Path

import yaml

from chandlery.adapters.kube.errors import KubeError, NotFoundError
from chandlery.adapters.package_data import (
    EMBEDDED_CLUSTER,
    EXAMPLE_CLUSTER,
    PRODUCTION_CLUSTER,
    SHIPPED_CATALOG_DIR,
)
from chandlery.cli.catalog import checks, live_catalog, lock, sizing
from chandlery.cli.connection import connect, resolve_kubeconfig
from chandlery.contract.errors import ChandleryError
from chandlery.contract.meta import Json, get_path


def initialize(
    folder: Path, kubeconfig: Path | None, *, kubernetes: bool, standard: bool
) -> list[str]:
    """Starts a catalog from the one that is running, if any. Returns what to tell the provider."""
    if folder.exists() and any(child.name != ".git" for child in folder.iterdir()):
        raise ChandleryError(f"{folder} is not empty. Choose a new folder.")
    live, why_not = ([], "") if standard else _read_live_catalog(kubeconfig)
    drivers = {get_path(manifest, "spec.driver") for manifest in live}
    if live and kubernetes and "kubernetes" not in drivers:
        live, why_not = [], "The cluster has no Kubernetes data plane."
    on_kubernetes = kubernetes or "kubernetes" in drivers
    lines = create_catalog(folder, PRODUCTION_CLUSTER if on_kubernetes else EXAMPLE_CLUSTER, live)
    origin = "the catalog that is running" if live else "the standard catalog"
    return [lines[0], f"The new catalog starts from {origin}. {why_not}".strip(), *lines[1:]]


def _read_live_catalog(kubeconfig: Path | None) -> tuple[list[Json], str]:
    """Returns the running catalog's objects, and the reason if there are none."""
    try:
        live = live_catalog.read(connect(kubeconfig))
    except NotFoundError:
        live = []
    except KubeError as error:
        if resolve_kubeconfig(kubeconfig):
            raise ChandleryError(
                f"The running catalog cannot be read. {error}"
                " Start the cluster, or pass --standard to start from the standard catalog."
            ) from error
        return [], f"No running one could be read. {error}"
    return live, "" if live else "The cluster has none yet."


def create_catalog(folder: Path, cluster: str, live: list[Json]) -> list[str]:
    """Writes a catalog of the `live` objects, or else the standard one. Returns lines to print."""
    others = {EMBEDDED_CLUSTER, EXAMPLE_CLUSTER, PRODUCTION_CLUSTER} - {cluster}
    left_out = shutil.ignore_patterns(*others, lock.FILE, sizing.FILE)
    shutil.copytree(
        SHIPPED_CATALOG_DIR,
        folder,
        ignore=left_out,
        copy_function=shutil.copyfile,
        dirs_exist_ok=True,
    )
    (folder / "hooks" / "pre-push").chmod(0o755)
    lines = [f"Made a catalog in {folder}. Its one cluster is clusters/{cluster}."]
    if live:
        shipped = EMBEDDED_CLUSTER if cluster == EXAMPLE_CLUSTER else cluster
        model = SHIPPED_CATALOG_DIR / "clusters" / shipped
        components = yaml.safe_load((model / "kustomization.yaml").read_text("utf-8"))["components"]
        live_catalog.write_kustomization(folder, cluster, components, live)
    try:
        checks.check_catalog(folder, update=True)
    except checks.CatalogCheckError as error:
        # The cluster accepts some objects that the check does not.
        lines += [str(error), "Correct them, then run `chandlery catalog check --update`."]
    return [*lines, _install_hook(folder)]


def _install_hook(folder: Path) -> str:
    def git(*arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            ["git", *arguments], cwd=folder, capture_output=True, text=True, check=False
        )

    # A repository that was there before may have hooks of its own.
    if not shutil.which("git") or git("rev-parse", "--git-dir").returncode == 0:
        hook = folder / "hooks/pre-push"
        return f"To check each push, have your repository's pre-push hook run {hook}."
    git("init", "--quiet")
    git("config", "core.hooksPath", "hooks")
    return (
        "The folder is a Git repository whose pushes are checked."
        " In each clone: git config core.hooksPath hooks"
    )
