"""Kustomize renders a cluster's catalog, exactly as Flux will."""

import subprocess
from pathlib import Path

import yaml

from chandlery.adapters.tools import KUSTOMIZE, ensure
from chandlery.contract.errors import ChandleryError
from chandlery.contract.meta import Json

_SECONDS = 60


class RenderFailed(ChandleryError):
    pass


def clusters_in(folder: Path) -> list[str]:
    found = sorted(path.parent.name for path in folder.glob("clusters/*/kustomization.yaml"))
    if not found:
        raise ChandleryError(
            f"{folder} has no clusters/<name>/kustomization.yaml."
            " Start one with `chandlery catalog init`."
        )
    return found


def render(folder: Path, cluster: str) -> list[Json]:
    ensure([KUSTOMIZE])
    command = [str(KUSTOMIZE.program("kustomize")), "build", f"clusters/{cluster}"]
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            capture_output=True,
            encoding="utf-8",
            timeout=_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired as error:
        raise RenderFailed(f"it did not finish in {_SECONDS} s.") from error
    if done.returncode:
        raise RenderFailed(
            " ".join(done.stderr.replace(f"{folder.resolve()}/", "").removeprefix("Error:").split())
        )
    return list(yaml.safe_load_all(done.stdout))
