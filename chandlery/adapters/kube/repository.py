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
    """Writes our kinds as one person, whom the API server checks like any other caller."""

    _dry_run = False

    def __init__(self, cluster: Cluster, subject: str) -> None:
        self._cluster = cluster.impersonate(subject)

    def create(self, resource: Resource) -> WriteResult:
        stored = self._cluster.create(resource.manifest(), dry_run=self._dry_run)
        return WriteResult("desired-state", "create", stored)

    def dry_run_edit(self, seen: Resource, changes: Json) -> Json:
        """What `edit` would store. The API server validates it in full, and stores nothing."""
        return self._cluster.patch(seen.API, seen.name, seen.namespace, changes, dry_run=True)

    def fetch(self, resource: Resource) -> Json:
        """The stored object of the same kind and name."""
        return self._cluster.get(resource.API, resource.name, resource.namespace)

    def edit(self, seen: Resource, changes: Json, unchanged: Collection[str] = ()) -> WriteResult:
        """Merges `changes`, provided that the UID, the spec and the `unchanged` annotations
        are still as in `seen`. Only losing a race to some other write, such as status, is retried.
        """
        for _ in range(_MAX_ATTEMPTS):
            current = self._fetch_if_unchanged(seen, unchanged)
            version = {"resourceVersion": current["metadata"]["resourceVersion"]}
            patch = changes | {"metadata": changes.get("metadata", {}) | version}
            try:
                stored = self._cluster.patch(seen.API, seen.name, seen.namespace, patch)
            except ConflictError:
                continue
            return WriteResult("desired-state", "patch", stored)
        raise ConflictError(f"{seen.name} keeps changing. Try again in a moment.")

    def delete(self, seen: Resource, *, if_unchanged: bool = False) -> WriteResult:
        """Deletes the object. With `if_unchanged`, not even its status may have changed."""
        version = seen.metadata.resource_version if if_unchanged else ""
        answer = self._cluster.delete(
            seen.API, seen.name, seen.namespace, seen.uid, version, dry_run=self._dry_run
        )
        if answer["kind"] == "Status":
            return WriteResult("desired-state", "delete", seen.manifest(), gone=True)
        return WriteResult("desired-state", "delete", answer)

    def create_secret(self, namespace: str, name: str, values: Mapping[str, str]) -> WriteResult:
        """For one of our kinds to name. The result holds none of its values."""
        secret = opaque_secret({"name": name, "namespace": namespace}, values)
        stored = self._cluster.create(secret, dry_run=self._dry_run)
        return WriteResult("desired-state", "create", make_manifest(SECRET, stored["metadata"]))

    def delete_secret(self, namespace: str, name: str) -> WriteResult:
        self._cluster.delete(SECRET, name, namespace, dry_run=self._dry_run)
        named = make_manifest(SECRET, {"name": name, "namespace": namespace})
        return WriteResult("desired-state", "delete", named, gone=True)

    def _fetch_if_unchanged(self, seen: Resource, unchanged: Collection[str]) -> Json:
        try:
            current = self.fetch(seen)
        except NotFoundError as error:
            raise NotFoundError(f"{seen.name} no longer exists.") from error
        now = type(seen).parse(current)
        if now.uid != seen.uid:
            raise StaleObjectError(
                f"{seen.name} was deleted, and another has taken its name.", current
            )
        if now.metadata.generation != seen.metadata.generation or any(
            now.annotation(key) != seen.annotation(key) for key in unchanged
        ):
            message = f"Someone changed {seen.name} after you opened it. Check it and try again."
            raise StaleObjectError(message, current)
        return current
