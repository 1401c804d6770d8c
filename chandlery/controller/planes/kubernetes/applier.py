"""Makes the cluster hold the objects that a workload wants, and no others of ours."""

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
    labels_of,
)
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import Forbidden, Invalid, NotFound
from chandlery.contract.meta import ApiType, Json, utc_now, value_at
from chandlery.contract.names import MANAGER, Label
from chandlery.contract.quantities import parse_bytes
from chandlery.contract.rules.differences import merge_patch
from chandlery.controller.planes.interface import DriverError
from chandlery.controller.planes.kubernetes.live import Live, condition, holds, leaving, name_of
from chandlery.controller.planes.kubernetes.objects import fingerprint

_JOB_RETRY = timedelta(minutes=1)


class Applier:
    def __init__(self, cluster: Cluster, kinds: Sequence[ApiType]) -> None:
        self._cluster = cluster
        self._kinds = list(dict.fromkeys([SECRET, NETWORK_POLICY, SERVICE, *kinds, JOB]))
        self._types = {(each.api_version, each.kind): each for each in self._kinds}
        # By UID: what was applied, and the version that came of it. Any other version may be drift.
        self._applied: dict[str, tuple[str, str]] = {}

    def find_ownership_conflict(self, live: Live, wanted: Sequence[Json]) -> str:
        """Who else has laid claim to one of them, in words."""
        claims = (_claim(self._get_live_object(live, each), each) for each in wanted)
        return next(filter(None, claims), "")

    def reclaim(self, live: Live, wanted: Sequence[Json]) -> None:
        for each in wanted:
            if _claim(self._get_live_object(live, each), each):
                ours = {"metadata": {"labels": labels_of(each), "ownerReferences": None}}
                api = self._api_type(each)
                live.remember(api, self._cluster.patch(api, name_of(each), live.namespace, ours))

    def apply(self, live: Live, wanted: Sequence[Json]) -> None:
        for each in wanted:
            api, found, mark = (
                self._api_type(each),
                self._get_live_object(live, each),
                fingerprint(each),
            )
            known = found and self._applied.get(found["metadata"]["uid"])
            if found and (api == JOB or known == (mark, found["metadata"]["resourceVersion"])):
                continue
            if api == STATEFUL_SET and (first := value_at(found, "spec.volumeClaimTemplates")):
                # They cannot be changed. It is the claims themselves that grow.
                each["spec"]["volumeClaimTemplates"] = first
            try:
                stored = self._cluster.apply(each, api=api)
            except (Invalid, Forbidden) as error:
                raise DriverError(f"The cluster refuses its {api.kind}: {error}") from error
            except NotFound as error:
                raise DriverError(f"The cluster has no kind {api.kind}.{api.group}.") from error
            self._applied[stored["metadata"]["uid"]] = mark, stored["metadata"]["resourceVersion"]
            live.remember(api, stored)

    def patch_differences(self, live: Live, before: Sequence[Json], after: Sequence[Json]) -> None:
        """Changes only what differs between two renderings, and creates what is missing."""
        earlier = {(self._api_type(each), name_of(each)): each for each in before}
        for each in after:
            api, found = self._api_type(each), self._get_live_object(live, each)
            old = earlier.pop((api, name_of(each)), {})
            if not found and (api in (SECRET, JOB) or not old):
                self.apply(live, [each])
            elif found and api != JOB and (changes := merge_patch(old, each)):
                live.remember(api, self._cluster.patch(api, name_of(each), live.namespace, changes))
        for (api, _), each in earlier.items():
            if found := self._get_live_object(live, each):
                self.delete(api, found)

    def retry_failed_jobs(self, live: Live, part: str) -> None:
        """The next `apply` makes them anew."""
        for each in live.all(JOB):
            if holds(each, "Failed") and labels_of(each).get(Label.PART) == part and _ours(each):
                since = datetime.fromisoformat(condition(each, "Failed")["lastTransitionTime"])
                if utc_now() - since > _JOB_RETRY:
                    self.delete(JOB, each)

    def prune(self, live: Live, part: str, wanted: Sequence[Json]) -> None:
        """Never a volume."""
        kept = {(self._api_type(each), name_of(each)) for each in wanted}
        for api in (each for each in self._kinds if each != VOLUME_CLAIM):
            for each in live.all(api):
                same = labels_of(each).get(Label.PART) == part
                if same and _ours(each) and (api, name_of(each)) not in kept:
                    self.delete(api, each)

    def remove_parts(self, live: Live, chosen: Callable[[str], bool]) -> bool:
        """The chosen parts, one kind at a time: finalizers may need what was made before."""
        for api in reversed(self._kinds):
            doomed = [
                each
                for each in live.all(api)
                if _ours(each) and chosen(labels_of(each).get(Label.PART, ""))
            ]
            if not all([self.delete(api, each) for each in doomed]):  # noqa: C419
                return False
        return True

    def expand_volume(self, claim: Json, size: str) -> None:
        """Raises a PersistentVolumeClaim's request to that size, if it is lower."""
        asked = value_at(claim, "spec.resources.requests.storage")
        if leaving(claim) or parse_bytes(asked) >= parse_bytes(size):
            return
        changes = {"spec": {"resources": {"requests": {"storage": size}}}}
        try:
            self._cluster.patch(
                VOLUME_CLAIM, name_of(claim), claim["metadata"]["namespace"], changes
            )
        except (Invalid, Forbidden) as error:
            raise DriverError(f"The cluster refuses to grow {name_of(claim)}: {error}") from error

    def remove_finalizers(self, api: ApiType, manifest: Json) -> None:
        """Lifts its finalizers."""
        place = name_of(manifest), manifest["metadata"]["namespace"]
        with suppress(NotFound):
            self._cluster.patch(api, *place, {"metadata": {"finalizers": None}})

    def delete(self, api: ApiType, manifest: Json) -> bool:
        """True if it is gone."""
        metadata = manifest["metadata"]
        self._applied.pop(metadata["uid"], None)
        if leaving(manifest):
            return False
        with suppress(NotFound):
            left = self._cluster.delete(
                api, metadata["name"], metadata["namespace"], metadata["uid"]
            )
            return not left.get("metadata", {}).get("finalizers")
        return True

    def _api_type(self, manifest: Json) -> ApiType:
        return self._types[manifest["apiVersion"], manifest["kind"]]

    def _get_live_object(self, live: Live, manifest: Json) -> Json:
        return live.get(self._api_type(manifest), name_of(manifest))


def _ours(manifest: Json) -> bool:
    """Operators copy labels to what they make, so those alone do not tell."""
    managers = manifest["metadata"].get("managedFields", [])
    return any((each["manager"], each["operation"]) == (MANAGER, "Apply") for each in managers)


def _claim(found: Json, wanted: Json) -> str:
    if not found:
        return ""
    what = f"{wanted['kind']} {name_of(wanted)}"
    own = labels_of(wanted)[Label.SERVICE_UID]
    if labels_of(found).get(Label.SERVICE_UID) != own:
        return f"{what} lacks the label {Label.SERVICE_UID}={own}"
    # An operator may make one of the engine's objects the owner of another.
    part = labels_of(wanted)[Label.PART]
    for owner in found["metadata"].get("ownerReferences", []):
        if not owner["name"].startswith(part):
            return f"{what} has been given to the {owner['kind']} {owner['name']}"
    return ""
