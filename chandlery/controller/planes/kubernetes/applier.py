"""Applies a workload's manifests to the cluster, and prunes our objects that it omits."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from chandlery.adapters.kube.builtin import (
    JOB,
    NETWORK_POLICY,
    SECRET,
    SERVICE,
    STATEFUL_SET,
    VOLUME_CLAIM,
    get_labels,
)
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import ForbiddenError, InvalidRequestError, NotFoundError
from chandlery.contract.meta import ApiType, Json, get_path, utc_now
from chandlery.contract.names import MANAGER, Label
from chandlery.contract.quantities import parse_bytes
from chandlery.contract.rules.diffs import build_merge_patch
from chandlery.controller.planes.interface import DriverError
from chandlery.controller.planes.kubernetes.live_objects import (
    LiveObjects,
    get_condition,
    is_condition_true,
    is_terminating,
    name_of,
)
from chandlery.controller.planes.kubernetes.objects import fingerprint

_JOB_RETRY_DELAY = timedelta(minutes=1)


class WorkloadApplier:
    def __init__(self, cluster: Cluster, kinds: Sequence[ApiType]) -> None:
        self._cluster = cluster
        self._kinds = list(dict.fromkeys([SECRET, NETWORK_POLICY, SERVICE, *kinds, JOB]))
        self._types = {(api.api_version, api.kind): api for api in self._kinds}
        # By UID: what was applied, and the version that came of it. Any other version may be drift.
        self._applied: dict[str, tuple[str, str]] = {}

    def find_ownership_conflict(self, live: LiveObjects, wanted: Sequence[Json]) -> str:
        """Describes the first object that someone else has taken ownership of, if any."""
        for manifest in wanted:
            current = self._get_live_object(live, manifest)
            if conflict := _describe_ownership_conflict(current, manifest):
                return conflict
        return ""

    def reclaim(self, live: LiveObjects, wanted: Sequence[Json]) -> None:
        for manifest in wanted:
            if _describe_ownership_conflict(self._get_live_object(live, manifest), manifest):
                ours = {"metadata": {"labels": get_labels(manifest), "ownerReferences": None}}
                self._patch(live, manifest, ours)

    def apply(self, live: LiveObjects, wanted: Sequence[Json]) -> None:
        for manifest in wanted:
            api = self._api_type(manifest)
            current = self._get_live_object(live, manifest)
            checksum = fingerprint(manifest)
            known = current and self._applied.get(current["metadata"]["uid"])
            if current and (
                api == JOB or known == (checksum, current["metadata"]["resourceVersion"])
            ):
                continue
            if api == STATEFUL_SET and (first := get_path(current, "spec.volumeClaimTemplates")):
                # They cannot be changed. It is the claims themselves that grow.
                manifest["spec"]["volumeClaimTemplates"] = first
            try:
                stored = self._cluster.apply(manifest, api=api)
            except (InvalidRequestError, ForbiddenError) as error:
                raise DriverError(f"The cluster refuses its {api.kind}: {error}") from error
            except NotFoundError as error:
                raise DriverError(f"The cluster has no kind {api.kind}.{api.group}.") from error
            metadata = stored["metadata"]
            self._applied[metadata["uid"]] = checksum, metadata["resourceVersion"]
            live.remember(api, stored)

    def patch_differences(
        self, live: LiveObjects, before: Sequence[Json], after: Sequence[Json]
    ) -> None:
        """Changes only what differs between two renderings, and creates what is missing."""
        earlier = {(self._api_type(manifest), name_of(manifest)): manifest for manifest in before}
        for manifest in after:
            api, current = self._api_type(manifest), self._get_live_object(live, manifest)
            old = earlier.pop((api, name_of(manifest)), {})
            if not current and (api in (SECRET, JOB) or not old):
                self.apply(live, [manifest])
            elif current and api != JOB and (changes := build_merge_patch(old, manifest)):
                self._patch(live, manifest, changes)
        for (api, _), manifest in earlier.items():
            if current := self._get_live_object(live, manifest):
                self.delete(api, current)

    def retry_failed_jobs(self, live: LiveObjects, part: str) -> None:
        """Deletes failed Jobs after a delay, so that the next `apply` recreates them."""
        for job in live.all(JOB):
            same = get_labels(job).get(Label.PART) == part
            if same and is_condition_true(job, "Failed") and _is_applied_by_us(job):
                since = datetime.fromisoformat(get_condition(job, "Failed")["lastTransitionTime"])
                if utc_now() - since > _JOB_RETRY_DELAY:
                    self.delete(JOB, job)

    def prune(self, live: LiveObjects, part: str, wanted: Sequence[Json]) -> None:
        """Deletes the part's objects that are no longer wanted, except volume claims."""
        wanted_keys = {(self._api_type(manifest), name_of(manifest)) for manifest in wanted}
        for api in (api for api in self._kinds if api != VOLUME_CLAIM):
            for item in live.all(api):
                same = get_labels(item).get(Label.PART) == part
                if same and _is_applied_by_us(item) and (api, name_of(item)) not in wanted_keys:
                    self.delete(api, item)

    def remove_parts(self, live: LiveObjects, chosen: Callable[[str], bool]) -> bool:
        """Deletes the chosen parts, one kind at a time: finalizers may need earlier objects."""
        for api in reversed(self._kinds):
            items = [
                item
                for item in live.all(api)
                if _is_applied_by_us(item) and chosen(get_labels(item).get(Label.PART, ""))
            ]
            if not all([self.delete(api, item) for item in items]):  # noqa: C419
                return False
        return True

    def expand_volume(self, claim: Json, size: str) -> None:
        """Raises a PersistentVolumeClaim's request to that size, if it is lower."""
        requested = get_path(claim, "spec.resources.requests.storage")
        if is_terminating(claim) or parse_bytes(requested) >= parse_bytes(size):
            return
        name, namespace = name_of(claim), claim["metadata"]["namespace"]
        changes = {"spec": {"resources": {"requests": {"storage": size}}}}
        try:
            self._cluster.patch(VOLUME_CLAIM, name, namespace, changes)
        except (InvalidRequestError, ForbiddenError) as error:
            raise DriverError(f"The cluster refuses to grow {name}: {error}") from error

    def remove_finalizers(self, api: ApiType, manifest: Json) -> None:
        place = name_of(manifest), manifest["metadata"]["namespace"]
        with suppress(NotFoundError):
            self._cluster.patch(api, *place, {"metadata": {"finalizers": None}})

    def delete(self, api: ApiType, manifest: Json) -> bool:
        """Deletes an object, and returns whether it is gone."""
        metadata = manifest["metadata"]
        self._applied.pop(metadata["uid"], None)
        if is_terminating(manifest):
            return False
        with suppress(NotFoundError):
            left = self._cluster.delete(
                api, name_of(manifest), metadata["namespace"], metadata["uid"]
            )
            return not left.get("metadata", {}).get("finalizers")
        return True

    def _patch(self, live: LiveObjects, manifest: Json, changes: Json) -> None:
        api = self._api_type(manifest)
        live.remember(api, self._cluster.patch(api, name_of(manifest), live.namespace, changes))

    def _api_type(self, manifest: Json) -> ApiType:
        return self._types[manifest["apiVersion"], manifest["kind"]]

    def _get_live_object(self, live: LiveObjects, manifest: Json) -> Json:
        return live.get(self._api_type(manifest), name_of(manifest))


def _is_applied_by_us(manifest: Json) -> bool:
    """Checks the field manager, since operators copy our labels to their own objects."""
    managers = manifest["metadata"].get("managedFields", [])
    return any((entry["manager"], entry["operation"]) == (MANAGER, "Apply") for entry in managers)


def _describe_ownership_conflict(current: Json, wanted: Json) -> str:
    if not current:
        return ""
    what = f"{wanted['kind']} {name_of(wanted)}"
    uid = get_labels(wanted)[Label.SERVICE_UID]
    if get_labels(current).get(Label.SERVICE_UID) != uid:
        return f"{what} lacks the label {Label.SERVICE_UID}={uid}"
    # An operator may make one of the engine's objects the owner of another.
    part = get_labels(wanted)[Label.PART]
    for owner in current["metadata"].get("ownerReferences", []):
        if not owner["name"].startswith(part):
            return f"{what} has been given to the {owner['kind']} {owner['name']}"
    return ""
