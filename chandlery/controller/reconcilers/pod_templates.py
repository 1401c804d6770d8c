"""Adds a binding's Secret to a pod template, and takes it out again.

What was added is noted in an annotation of the template itself. So it is written in the same
request, and goes wherever the template goes: into an export, or back with a rollback.
"""

import json
import posixpath
from collections.abc import Collection
from copy import deepcopy
from dataclasses import dataclass

from pydantic import Field, ValidationError

from chandlery.contract.errors import refusal
from chandlery.contract.kinds.workload import BINDING_ROOT_VARIABLE, Workload
from chandlery.contract.meta import Json, Model
from chandlery.contract.names import Annotation, derived_name
from chandlery.contract.reasons import Reason

_DEFAULT_ROOT = "/bindings"
_ROOT_ENTRY = {"name": BINDING_ROOT_VARIABLE, "value": _DEFAULT_ROOT}
_DEFAULT_FILE_MODE = (
    0o644  # The API server's default. Left out, it would look like a change at every turn.
)


@dataclass(frozen=True)
class DeliveredSecret:
    name: str
    keys: Collection[str]
    version: str


class _ProjectedBinding(Model):
    secret: str
    env: dict[str, list[str]] = Field(default_factory=dict)
    """By container."""
    secret_version: str | None = None
    """Variables are read once, at start. A change here makes the pods start again."""


class _ProjectionRecord(Model):
    bindings: dict[str, _ProjectedBinding] = Field(default_factory=dict)
    roots: list[str] = Field(default_factory=list)
    """The containers that had no root of their own."""


def projected_bindings(template: Json) -> list[str]:
    return list(_read_record(template).bindings)


def missing_containers(template: Json, workload: Workload) -> list[str]:
    present = {each["name"] for each in _containers(template)}
    return [name for name in workload.containers or () if name not in present]


def with_binding(template: Json, binding: str, workload: Workload, secret: DeliveredSecret) -> Json:
    """The template itself if it needs no change, in whatever order its lists now are."""
    for key in ("type", *(each.key for each in workload.env)):
        if key not in secret.keys:
            message = f"The Secret has no key {key}, which the {workload} needs."
            raise refusal(Reason.SECRET_KEY_NOT_FOUND, message)
    changed, notes = deepcopy(template), _read_record(template)
    _remove_binding(changed, notes, binding)
    version = secret.version if workload.env else None
    added = notes.bindings[binding] = _ProjectedBinding(secret=secret.name, secret_version=version)
    volume = _volume_name(binding)
    source = {"secretName": secret.name, "defaultMode": _DEFAULT_FILE_MODE}
    changed["spec"].setdefault("volumes", []).append({"name": volume, "secret": source})
    for container in _containers(changed):
        if workload.containers is None or container["name"] in workload.containers:
            _mount(container, notes, volume, workload.directory or binding)
            _map_variables(container, added, workload)
    _write_record(changed, notes)
    return template if _comparison_key(changed) == _comparison_key(template) else changed


def without_binding(template: Json, binding: str) -> Json:
    changed, notes = deepcopy(template), _read_record(template)
    _remove_binding(changed, notes, binding)
    _write_record(changed, notes)
    return template if _comparison_key(changed) == _comparison_key(template) else changed


def copy_bindings(live: Json, template: Json) -> Json:
    """`template`, which is to be written over `live`, with what bindings have added to that."""
    notes, changed = _read_record(live), deepcopy(template)
    volumes = {_volume_name(each) for each in notes.bindings}
    before = {each["name"]: each for each in _containers(live)}
    _copy_entries(live["spec"], changed["spec"], "volumes", volumes)
    for container in (each for each in _containers(changed) if each["name"] in before):
        name = container["name"]
        variables = {each for added in notes.bindings.values() for each in added.env.get(name, ())}
        variables |= {BINDING_ROOT_VARIABLE} if name in notes.roots else set()
        _copy_entries(before[name], container, "volumeMounts", volumes)
        _copy_entries(before[name], container, "env", variables)
    annotations = changed.setdefault("metadata", {}).setdefault("annotations", {})
    annotations[Annotation.BINDINGS] = live["metadata"]["annotations"][Annotation.BINDINGS]
    return changed


def _copy_entries(source: Json, target: Json, key: str, names: set[str]) -> None:
    own = target.get(key) or []
    free = names - {each["name"] for each in own}
    if added := [each for each in source.get(key, ()) if each["name"] in free]:
        # Where they were put in the first place, or the pods would start again.
        target[key] = [*added, *own] if key == "env" else [*own, *added]


def _mount(container: Json, notes: _ProjectionRecord, volume: str, directory: str) -> None:
    name, own = container["name"], _root_entries(container)
    root = own[-1].get("value", "") if own else _DEFAULT_ROOT
    if not root.startswith("/") or "$(" in root:
        message = f"{BINDING_ROOT_VARIABLE} in the container {name} must be a plain, absolute path."
        raise refusal(Reason.PROJECTION_CONFLICT, message)
    if not own:
        container.setdefault("env", []).insert(0, dict(_ROOT_ENTRY))
        notes.roots.append(name)
    path = posixpath.normpath(f"{root.rstrip('/')}/{directory}")
    if rivals := _mounts_within(container, path):
        by_volume = {_volume_name(each): f"The binding {each}" for each in notes.bindings}
        rival = by_volume.get(rivals[0]["name"], f"The volume {rivals[0]['name']}")
        message = f"{rival} already uses {path} in the container {name}. Choose another directory."
        raise refusal(Reason.PROJECTION_CONFLICT, message)
    mount = {"name": volume, "mountPath": path, "readOnly": True}
    container.setdefault("volumeMounts", []).append(mount)


def _map_variables(container: Json, added: _ProjectedBinding, workload: Workload) -> None:
    taken = {each["name"] for each in container["env"]}
    for each in reversed(workload.env):
        if each.name in taken:
            message = f"The container {container['name']} already has a variable {each.name}."
            raise refusal(Reason.PROJECTION_CONFLICT, message)
        source = {"secretKeyRef": {"name": added.secret, "key": each.key}}
        # First, because `$(NAME)` in the container's own variables sees only earlier ones.
        container["env"].insert(0, {"name": each.name, "valueFrom": source})
        added.env.setdefault(container["name"], []).insert(0, each.name)


def _remove_binding(template: Json, notes: _ProjectionRecord, binding: str) -> None:
    volume, added = _volume_name(binding), notes.bindings.pop(binding, _ProjectedBinding(secret=""))
    spec = template["spec"]
    spec["volumes"] = [each for each in spec.get("volumes", []) if each["name"] != volume]
    for container in _containers(template):
        mounts, mapped = container.get("volumeMounts", []), added.env.get(container["name"], ())
        container["volumeMounts"] = [each for each in mounts if each["name"] != volume]
        # A variable that has been given another source since is no longer ours.
        container["env"] = [
            each
            for each in container.get("env", [])
            if not (each["name"] in mapped and _referenced_secret(each) == added.secret)
        ]


def _write_record(template: Json, notes: _ProjectionRecord) -> None:
    """Drops the roots that nothing lies under any more, and writes the notes."""
    roots = []
    for container in _containers(template):
        if container["name"] in notes.roots and _ROOT_ENTRY in container["env"]:
            if _mounts_within(container, _DEFAULT_ROOT):
                roots.append(container["name"])
            else:
                container["env"].remove(_ROOT_ENTRY)
        _drop_empty(container, "env", "volumeMounts")
    notes.roots = sorted(roots)
    metadata = template.setdefault("metadata", {})
    annotations = metadata.setdefault("annotations", {})
    annotations.pop(Annotation.BINDINGS, None)
    if notes.bindings:
        annotations[Annotation.BINDINGS] = json.dumps(notes.to_json(), sort_keys=True)
    _drop_empty(metadata, "annotations")
    _drop_empty(template["spec"], "volumes")


def _read_record(template: Json) -> _ProjectionRecord:
    text = template.get("metadata", {}).get("annotations", {}).get(Annotation.BINDINGS, "{}")
    try:
        return _ProjectionRecord.model_validate_json(text)
    except ValidationError:
        return (
            _ProjectionRecord()
        )  # Someone has edited them. Volumes are still known by their names.


def _volume_name(binding: str) -> str:
    return derived_name(f"binding-{binding.replace('.', '-')}", binding)


def _containers(template: Json) -> list[Json]:
    return [*template["spec"].get("initContainers", []), *template["spec"]["containers"]]


def _root_entries(container: Json) -> list[Json]:
    return [each for each in container["env"] if each["name"] == BINDING_ROOT_VARIABLE]


def _mounts_within(container: Json, folder: str) -> list[Json]:
    return [
        each
        for each in container["volumeMounts"]
        if (posixpath.normpath("/" + each["mountPath"].lstrip("/")) + "/").startswith(f"{folder}/")
    ]


def _referenced_secret(variable: Json) -> object:
    return variable.get("valueFrom", {}).get("secretKeyRef", {}).get("name")


def _drop_empty(holder: Json, *keys: str) -> None:
    for key in keys:
        if not holder[key]:
            del holder[key]


def _comparison_key(template: Json) -> object:
    lists = [template["spec"].get("volumes", [])]
    lists += [
        each.get(key, []) for each in _containers(template) for key in ("env", "volumeMounts")
    ]
    return (
        template.get("metadata", {}).get("annotations", {}),
        [sorted(json.dumps(entry, sort_keys=True) for entry in each) for each in lists],
    )
