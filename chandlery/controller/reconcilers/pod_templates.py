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
# The API server's default. Without it, every reconcile would see a change.
_DEFAULT_FILE_MODE = 0o644


@dataclass(frozen=True)
class DeliveredSecret:
    name: str
    keys: Collection[str]
    version: str


class _ProjectedBinding(Model):
    secret: str
    env: dict[str, list[str]] = Field(default_factory=dict)
    """The names of the added variables, by container."""
    secret_version: str | None = None
    """The Secret's version. Variables are read only at start, so a change restarts the pods."""


class _ProjectionRecord(Model):
    bindings: dict[str, _ProjectedBinding] = Field(default_factory=dict)
    roots: list[str] = Field(default_factory=list)
    """The containers to which the binding root variable was added."""


def projected_bindings(template: Json) -> list[str]:
    return list(_read_record(template).bindings)


def missing_containers(template: Json, workload: Workload) -> list[str]:
    present = {container["name"] for container in _containers(template)}
    return [name for name in workload.containers or () if name not in present]


def with_binding(template: Json, binding: str, workload: Workload, secret: DeliveredSecret) -> Json:
    """Returns the template with the binding added, or the same one if only list order differs."""
    for key in ("type", *(variable.key for variable in workload.env)):
        if key not in secret.keys:
            message = f"The Secret has no key {key}, which the {workload} needs."
            raise refusal(Reason.SECRET_KEY_NOT_FOUND, message)
    changed, record = deepcopy(template), _read_record(template)
    _remove_binding(changed, record, binding)
    version = secret.version if workload.env else None
    added = record.bindings[binding] = _ProjectedBinding(secret=secret.name, secret_version=version)
    volume = _volume_name(binding)
    source = {"secretName": secret.name, "defaultMode": _DEFAULT_FILE_MODE}
    changed["spec"].setdefault("volumes", []).append({"name": volume, "secret": source})
    for container in _containers(changed):
        if workload.containers is None or container["name"] in workload.containers:
            _mount(container, record, volume, workload.directory or binding)
            _map_variables(container, added, workload)
    _write_record(changed, record)
    return template if _comparison_key(changed) == _comparison_key(template) else changed


def without_binding(template: Json, binding: str) -> Json:
    changed, record = deepcopy(template), _read_record(template)
    _remove_binding(changed, record, binding)
    _write_record(changed, record)
    return template if _comparison_key(changed) == _comparison_key(template) else changed


def copy_bindings(live: Json, template: Json) -> Json:
    """Returns `template`, which will replace `live`, with the bindings that `live` has."""
    record, changed = _read_record(live), deepcopy(template)
    volumes = {_volume_name(binding) for binding in record.bindings}
    before = {container["name"]: container for container in _containers(live)}
    _copy_entries(live["spec"], changed["spec"], "volumes", volumes)
    for container in (
        container for container in _containers(changed) if container["name"] in before
    ):
        name = container["name"]
        variables = {
            variable for added in record.bindings.values() for variable in added.env.get(name, ())
        }
        variables |= {BINDING_ROOT_VARIABLE} if name in record.roots else set()
        _copy_entries(before[name], container, "volumeMounts", volumes)
        _copy_entries(before[name], container, "env", variables)
    annotations = changed.setdefault("metadata", {}).setdefault("annotations", {})
    annotations[Annotation.BINDINGS] = live["metadata"]["annotations"][Annotation.BINDINGS]
    return changed


def _copy_entries(source: Json, target: Json, key: str, names: set[str]) -> None:
    existing = target.get(key) or []
    missing = names - {entry["name"] for entry in existing}
    if added := [entry for entry in source.get(key, ()) if entry["name"] in missing]:
        # Keep their original position, or the pods would restart.
        target[key] = [*added, *existing] if key == "env" else [*existing, *added]


def _mount(container: Json, record: _ProjectionRecord, volume: str, directory: str) -> None:
    name, roots = container["name"], _root_entries(container)
    root = roots[-1].get("value", "") if roots else _DEFAULT_ROOT
    if not root.startswith("/") or "$(" in root:
        message = f"{BINDING_ROOT_VARIABLE} in the container {name} must be a plain, absolute path."
        raise refusal(Reason.PROJECTION_CONFLICT, message)
    if not roots:
        container.setdefault("env", []).insert(0, dict(_ROOT_ENTRY))
        record.roots.append(name)
    path = posixpath.normpath(f"{root.rstrip('/')}/{directory}")
    if conflicts := _mounts_within(container, path):
        by_volume = {_volume_name(binding): f"The binding {binding}" for binding in record.bindings}
        owner = by_volume.get(conflicts[0]["name"], f"The volume {conflicts[0]['name']}")
        message = f"{owner} already uses {path} in the container {name}. Choose another directory."
        raise refusal(Reason.PROJECTION_CONFLICT, message)
    mount = {"name": volume, "mountPath": path, "readOnly": True}
    container.setdefault("volumeMounts", []).append(mount)


def _map_variables(container: Json, added: _ProjectedBinding, workload: Workload) -> None:
    taken = {variable["name"] for variable in container["env"]}
    for variable in reversed(workload.env):
        if variable.name in taken:
            message = f"The container {container['name']} already has a variable {variable.name}."
            raise refusal(Reason.PROJECTION_CONFLICT, message)
        source = {"secretKeyRef": {"name": added.secret, "key": variable.key}}
        # First, because `$(NAME)` in the container's own variables sees only earlier ones.
        container["env"].insert(0, {"name": variable.name, "valueFrom": source})
        added.env.setdefault(container["name"], []).insert(0, variable.name)


def _remove_binding(template: Json, record: _ProjectionRecord, binding: str) -> None:
    volume = _volume_name(binding)
    added = record.bindings.pop(binding, _ProjectedBinding(secret=""))
    spec = template["spec"]
    spec["volumes"] = [entry for entry in spec.get("volumes", []) if entry["name"] != volume]
    for container in _containers(template):
        mounts, mapped = container.get("volumeMounts", []), added.env.get(container["name"], ())
        container["volumeMounts"] = [mount for mount in mounts if mount["name"] != volume]
        # A variable that has been given another source since is no longer ours.
        container["env"] = [
            variable
            for variable in container.get("env", [])
            if not (variable["name"] in mapped and _referenced_secret(variable) == added.secret)
        ]


def _write_record(template: Json, record: _ProjectionRecord) -> None:
    """Drops the root variables that no mount uses any more, and writes the annotation."""
    roots = []
    for container in _containers(template):
        if container["name"] in record.roots and _ROOT_ENTRY in container["env"]:
            if _mounts_within(container, _DEFAULT_ROOT):
                roots.append(container["name"])
            else:
                container["env"].remove(_ROOT_ENTRY)
        _drop_empty(container, "env", "volumeMounts")
    record.roots = sorted(roots)
    metadata = template.setdefault("metadata", {})
    annotations = metadata.setdefault("annotations", {})
    annotations.pop(Annotation.BINDINGS, None)
    if record.bindings:
        annotations[Annotation.BINDINGS] = json.dumps(record.to_json(), sort_keys=True)
    _drop_empty(metadata, "annotations")
    _drop_empty(template["spec"], "volumes")


def _read_record(template: Json) -> _ProjectionRecord:
    text = template.get("metadata", {}).get("annotations", {}).get(Annotation.BINDINGS, "{}")
    try:
        return _ProjectionRecord.model_validate_json(text)
    except ValidationError:
        # Someone has edited the annotation. Volumes are still recognised by their names.
        return _ProjectionRecord()


def _volume_name(binding: str) -> str:
    return derived_name(f"binding-{binding.replace('.', '-')}", binding)


def _containers(template: Json) -> list[Json]:
    return [*template["spec"].get("initContainers", []), *template["spec"]["containers"]]


def _root_entries(container: Json) -> list[Json]:
    return [variable for variable in container["env"] if variable["name"] == BINDING_ROOT_VARIABLE]


def _mounts_within(container: Json, folder: str) -> list[Json]:
    return [
        mount
        for mount in container["volumeMounts"]
        if (posixpath.normpath("/" + mount["mountPath"].lstrip("/")) + "/").startswith(f"{folder}/")
    ]


def _referenced_secret(variable: Json) -> object:
    return variable.get("valueFrom", {}).get("secretKeyRef", {}).get("name")


def _drop_empty(parent: Json, *keys: str) -> None:
    for key in keys:
        if not parent[key]:
            del parent[key]


def _comparison_key(template: Json) -> object:
    lists = [template["spec"].get("volumes", [])]
    lists += [
        container.get(key, [])
        for container in _containers(template)
        for key in ("env", "volumeMounts")
    ]
    return (
        template.get("metadata", {}).get("annotations", {}),
        [sorted(json.dumps(entry, sort_keys=True) for entry in entries) for entries in lists],
    )
