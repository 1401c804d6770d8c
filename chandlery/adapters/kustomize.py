"""Renders a cluster's catalog with Kustomize, exactly as Flux will."""

import subprocess
from pathlib import Path

import yaml

from chandlery.adapters.tools import KUSTOMIZE, ensure_installed
from chandlery.contract.errors import ChandleryError
from chandlery.contract.meta import Json

_TIMEOUT_SECONDS = 60


class KustomizeError(ChandleryError):
    pass


def list_clusters(folder: Path) -> list[str]:
    names = sorted(path.parent.name for path in folder.glob("clusters/*/kustomization.yaml"))
    if not names:
        raise ChandleryError(
            f"{folder} has no clusters/<name>/kustomization.yaml."
            " Start one with `chandlery catalog init`."
        )
    return names


def render_catalog(folder: Path, cluster: str) -> list[Json]:
    ensure_installed([KUSTOMIZE])
    command = [str(KUSTOMIZE.program("kustomize")), "build", f"clusters/{cluster}"]
    try:
        result = subprocess.run(
            command,
            cwd=folder,
            capture_output=True,
            encoding="utf-8",
            timeout=_TIMEOUT_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired as error:
        raise KustomizeError(f"the build did not finish in {_TIMEOUT_SECONDS} s.") from error
    if result.returncode:
        raise KustomizeError(
            " ".join(
                result.stderr.replace(f"{folder.resolve()}/", "").removeprefix("Error:").split()
            )
        )
    return list(yaml.safe_load_all(result.stdout))
