"""Puts `deploy/` into a cluster, and gives the console and the controller their identities."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import yaml

from chandlery.adapters.files import write_private
from chandlery.adapters.home import Home
from chandlery.adapters.kube import errors, kubeconfig
from chandlery.adapters.kube.builtin import NAMESPACE, get_api_type, make_manifest
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.direct_writer import TOKEN_LIFETIME_SECONDS
from chandlery.adapters.kustomize import render_catalog
from chandlery.adapters.package_data import DEPLOY_DIR, EMBEDDED_CLUSTER, SHIPPED_CATALOG_DIR
from chandlery.adapters.polling import poll_until
from chandlery.contract.errors import ChandleryError
from chandlery.contract.kinds import KINDS, ServiceDataPlane
from chandlery.contract.meta import ApiType, Json
from chandlery.contract.names import SYSTEM_NAMESPACE, Annotation
from chandlery.stack.installed_versions import use_installed_versions

_MIN_KUBERNETES_VERSION = (1, 30)
_WAIT_TIMEOUT_SECONDS = 60
# The CRDs are large, and libyaml reads them much faster.
_LOADER = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader


def load_manifests(folder: str) -> Iterator[Json]:
    for path in sorted((DEPLOY_DIR / folder).glob("*.yaml")):
        yield from yaml.load_all(path.read_bytes(), _LOADER)


def check_version(admin: Cluster) -> str:
    version: str = admin.request("GET", "/version")["gitVersion"]
    if tuple(map(int, re.findall(r"[0-9]+", version)[:2])) < _MIN_KUBERNETES_VERSION:
        raise ChandleryError(
            f"The cluster runs Kubernetes {version}. Chandlery needs 1.30 or newer."
        )
    return version


def cluster_id(admin: Cluster) -> str:
    return str(admin.get(NAMESPACE, "kube-system")["metadata"]["uid"])


def apply_manifests(admin: Cluster) -> None:
    for folder in ("crds", "admission", "rbac"):
        for manifest in load_manifests(folder):
            admin.apply(manifest)
    for kind in KINDS:
        _wait_until(partial(_is_served, admin, kind.API), f"serve the kind {kind.API.kind}")


def seed_catalog(admin: Cluster, home: Home, plane: str) -> None:
    """Installs or updates the shipped catalog, except what a provider changed or deleted."""
    use_installed_versions(shipped := render_catalog(SHIPPED_CATALOG_DIR, EMBEDDED_CLUSTER))
    for manifest in shipped:
        metadata = manifest["metadata"]
        if manifest["kind"] == ServiceDataPlane.API.kind:
            metadata["name"] = plane
        metadata.setdefault("annotations", {})[Annotation.SHIPPED] = "true"
        seeded = f"seeded.{manifest['kind']}/{metadata['name']}"
        live = admin.find(get_api_type(manifest), metadata["name"])
        with home.locked_state() as state:
            deleted = live is None and seeded in state
        # `chandlery catalog apply` drops the annotation; an edit by anyone else is a conflict.
        if not deleted and (
            live is None or Annotation.SHIPPED in live["metadata"].get("annotations", {})
        ):
            with suppress(errors.ConflictError):
                admin.apply(manifest, force=False)
        home.get_or_create(seeded, lambda: True)


def seed_registry_grants(admin: Cluster, home: Home) -> None:
    """Applies the registry's RBAC grants only once, so that a provider can withdraw them."""

    def grant() -> bool:
        for manifest in load_manifests("registry"):
            admin.apply(manifest)
        return True

    home.get_or_create("seeded.registry-grants", grant)


def write_kubeconfigs(admin: Cluster, home: Home) -> None:
    for account in ("console", "controller"):
        token = admin.issue_token(f"chandlery-{account}", SYSTEM_NAMESPACE, TOKEN_LIFETIME_SECONDS)
        write_private(
            home.kubeconfig(account), kubeconfig.render_with_token(admin, token, SYSTEM_NAMESPACE)
        )


def wait_for_admission_policies(home: Home) -> None:
    """Waits until the policies are enforced, which takes a moment after they are applied."""
    console = Cluster(home.kubeconfig("console"))

    def refuses() -> bool:
        try:
            console.create(
                make_manifest(NAMESPACE, {"name": "chandlery-admission-probe"}), dry_run=True
            )
        except errors.ForbiddenError as error:
            return "only project namespaces" in str(error)
        return False

    _wait_until(refuses, "enforce Chandlery's admission policies")


def _is_served(admin: Cluster, api: ApiType) -> bool:
    with suppress(errors.NotFoundError, errors.ClusterUnavailableError):
        # Across all namespaces, the API server would read every object to find that none matches.
        namespace = SYSTEM_NAMESPACE if api.namespaced else ""
        return bool(next(admin.list_pages(api, namespace, "chandlery.internal/none")))
    return False


def _wait_until(done: Callable[[], bool], what: str) -> None:
    if not poll_until(done, _WAIT_TIMEOUT_SECONDS):
        raise ChandleryError(f"The cluster did not {what} within {_WAIT_TIMEOUT_SECONDS} s.")
