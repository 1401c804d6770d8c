"""Preserves the fields that others set on an object, when `merge` or `replace` rewrites it."""

from contextlib import suppress
from copy import deepcopy

from chandlery.contract.meta import Json, get_path, set_path
from chandlery.contract.names import GROUP, Annotation
from chandlery.controller.reconcilers import pod_templates

# The cluster fills these in and refuses to see them go; and only its owner lifts a protection.
_NOT_REPLACED = {
    ("", "PersistentVolumeClaim"): ("spec.volumeName", "spec.storageClassName"),
    ("batch", "Job"): ("spec.selector", "spec.template.metadata.labels"),
    (GROUP, "ManagedService"): ("spec.deletionProtection",),
}


def preserve_foreign_fields(wanted: Json, live: Json, *, merging: bool) -> Json:
    result, group = deepcopy(wanted), live["apiVersion"].rpartition("/")[0]
    # Others have entries in these lists.
    for key in ("ownerReferences", "finalizers"):
        if key in live["metadata"]:
            result["metadata"][key] = live["metadata"][key]
    if marker := live["metadata"].get("annotations", {}).get(Annotation.HOLDS_RETAINED):
        result["metadata"]["annotations"][Annotation.HOLDS_RETAINED] = marker
    # What is wrong with a malformed object is for the API server to say.
    with suppress(AttributeError, LookupError, TypeError):
        for path in () if merging else _NOT_REPLACED.get((group, live["kind"]), ()):
            ours, theirs = get_path(result, path), get_path(live, path)
            if isinstance(theirs, dict):
                set_path(result, path, theirs | (ours or {}))
            elif ours is None:
                set_path(result, path, theirs)
        if group == "apps" and pod_templates.projected_bindings(pods := live["spec"]["template"]):
            _preserve_bindings(result["spec"], pods, merging=merging)
    return result


def _preserve_bindings(spec: Json, live: Json, *, merging: bool) -> None:
    """Keeps projected bindings, or the binding's reconciler and this one would fight over them."""
    pod_spec = spec["template"]["spec"]
    spec["template"] = pod_templates.copy_bindings(live, spec["template"])
    if merging and "volumes" not in pod_spec:
        spec["template"]["spec"].pop("volumes", None)
