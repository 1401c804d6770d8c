"""Writes desired state to Kubernetes on a user's behalf, with optimistic locking."""

from collections.abc import Collection, Mapping

from chandlery.adapters.kube.builtin import SECRET, make_manifest, opaque_secret
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import ConflictError, KubeError, NotFoundError
from chandlery.adapters.kube.results import WriteResult
from chandlery.contract.meta import Json, Resource

_MAX_ATTEMPTS = 8


class StaleObjectError(KubeError):
    """The object is not the one that the user was looking at. `current` is what is there now."""

    reason = "Changed"

    def __init__(self, message: str, current: Json) -> None:
        super().__init__(message)
        self.current = current


class DesiredStateRepository:
    """Writes our kinds by impersonating a user, whom the API server checks like any caller."""

    _dry_run = False

    def __init__(self, cluster: Cluster, subject: str) -> None:
        self._cluster = cluster.impersonate(subject)

    def create(self, resource: Resource) -> WriteResult:
        stored = self._cluster.create(resource.manifest(), dry_run=self._dry_run)
        return WriteResult("desired-state", "create", stored)

    def dry_run_edit(self, base: Resource, changes: Json) -> Json:
        """Returns what `edit` would store. The API server validates it, and stores nothing."""
        return self._cluster.patch(base.API, base.name, base.namespace, changes, dry_run=True)

    def fetch(self, resource: Resource) -> Json:
        """Returns the stored object of the same kind and name."""
        return self._cluster.get(resource.API, resource.name, resource.namespace)

    def edit(self, base: Resource, changes: Json, unchanged: Collection[str] = ()) -> WriteResult:
        """Merges `changes`, provided that the UID, the spec and the `unchanged` annotations
        are still as in `base`. Only losing a race to some other write, such as status, is retried.
        """
        for _ in range(_MAX_ATTEMPTS):
            current = self._fetch_if_unchanged(base, unchanged)
            version = {"resourceVersion": current["metadata"]["resourceVersion"]}
            patch = changes | {"metadata": changes.get("metadata", {}) | version}
            try:
                stored = self._cluster.patch(base.API, base.name, base.namespace, patch)
            except ConflictError:
                continue
            return WriteResult("desired-state", "patch", stored)
        raise ConflictError(f"{base.name} keeps changing. Try again in a moment.")

    def delete(self, base: Resource, *, if_unchanged: bool = False) -> WriteResult:
        """Deletes the object. With `if_unchanged`, not even its status may have changed."""
        version = base.metadata.resource_version if if_unchanged else ""
        response = self._cluster.delete(
            base.API, base.name, base.namespace, base.uid, version, dry_run=self._dry_run
        )
        if response["kind"] == "Status":
            return WriteResult("desired-state", "delete", base.manifest(), gone=True)
        return WriteResult("desired-state", "delete", response)

    def create_secret(self, namespace: str, name: str, values: Mapping[str, str]) -> WriteResult:
        """Creates a Secret for one of our kinds to refer to. The result omits its values."""
        secret = opaque_secret({"name": name, "namespace": namespace}, values)
        stored = self._cluster.create(secret, dry_run=self._dry_run)
        return WriteResult("desired-state", "create", make_manifest(SECRET, stored["metadata"]))

    def delete_secret(self, namespace: str, name: str) -> WriteResult:
        self._cluster.delete(SECRET, name, namespace, dry_run=self._dry_run)
        manifest = make_manifest(SECRET, {"name": name, "namespace": namespace})
        return WriteResult("desired-state", "delete", manifest, gone=True)

    def _fetch_if_unchanged(self, base: Resource, unchanged: Collection[str]) -> Json:
        try:
            current = self.fetch(base)
        except NotFoundError as error:
            raise NotFoundError(f"{base.name} no longer exists.") from error
        latest = type(base).parse(current)
        if latest.uid != base.uid:
            raise StaleObjectError(
                f"{base.name} was deleted, and another has taken its name.", current
            )
        if latest.metadata.generation != base.metadata.generation or any(
            latest.annotation(key) != base.annotation(key) for key in unchanged
        ):
            message = f"Someone changed {base.name} after you opened it. Check it and try again."
            raise StaleObjectError(message, current)
        return current
