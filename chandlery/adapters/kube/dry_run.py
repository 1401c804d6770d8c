"""The repository that dry runs use in place of the real one."""

from collections.abc import Collection
from uuid import uuid4

from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import AlreadyExistsError
from chandlery.adapters.kube.repository import DesiredStateRepository
from chandlery.adapters.kube.results import DRY_RUN_RESOURCE_VERSION, WriteResult
from chandlery.contract.meta import Json, Resource, utc_now


class DryRunRepository(DesiredStateRepository):
    """Sends each write as a dry run: the API server validates it in full, and stores nothing."""

    _dry_run = True

    def __init__(self, cluster: Cluster, subject: str) -> None:
        super().__init__(cluster, subject)
        self._results: dict[tuple[str, str], Json] = {}

    def get_result(self, kind: str, name: str) -> Json | None:
        """Returns the object as the writes so far would have left it."""
        return self._results.get((kind, name))

    def create(self, resource: Resource) -> WriteResult:
        try:
            manifest = super().create(resource).manifest
        except AlreadyExistsError:
            # The name is checked last, and its holder's deletion may have been a dry run too.
            holder = (self.get_result(resource.API.kind, resource.name) or {}).get("metadata", {})
            if "deletionTimestamp" not in holder:
                raise
            manifest = resource.manifest()
            manifest["metadata"] |= {
                "uid": str(uuid4()),
                "creationTimestamp": utc_now().isoformat(),
            }
        return WriteResult("desired-state", "create", self._record_result(manifest))

    def edit(self, base: Resource, changes: Json, unchanged: Collection[str] = ()) -> WriteResult:
        self._fetch_if_unchanged(base, unchanged)
        edited = self._record_result(self.dry_run_edit(base, changes))
        return WriteResult("desired-state", "patch", edited)

    def delete(self, base: Resource, *, if_unchanged: bool = False) -> WriteResult:
        super().delete(base, if_unchanged=if_unchanged)
        last = self.get_result(base.API.kind, base.name) or self.fetch(base)
        deleting = self._record_result(last, deletionTimestamp=utc_now().isoformat())
        return WriteResult("desired-state", "delete", deleting)

    def _record_result(self, manifest: Json, **overrides: str) -> Json:
        metadata = (
            manifest["metadata"] | overrides | {"resourceVersion": str(DRY_RUN_RESOURCE_VERSION)}
        )
        result = manifest | {"metadata": metadata}
        self._results[manifest["kind"], metadata["name"]] = result
        return result
