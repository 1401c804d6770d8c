"""Formats and parses a template's YAML."""

import re

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from catalog.project_catalog import ProjectCatalog
from chandlery.adapters.go_templates.sandbox import SANDBOX
from chandlery.contract.documents import from_yaml, to_yaml
from chandlery.contract.errors import Problem, RefusedError, refusal, refuse_if_any
from chandlery.contract.kinds import ManagedService, ServiceBinding, TenantRegistry, TenantTemplate
from chandlery.contract.kinds.tenant_template import EntryDeletionPolicy, TemplateSpec
from chandlery.contract.meta import Json, Metadata, get_path
from chandlery.contract.names import DNS_SUBDOMAIN, MAX_LABEL_LENGTH
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.registry.templates import MAX_TEMPLATE_BYTES, template_problems
from chandlery.contract.text import sanitize_text
from services.manifests import is_portable_annotation, portable_manifest

# Admission lets an entry's spec nest 18 deep, and that lies within a manifest.
_MAX_DEPTH = 24
_MAX_ERRORS_SHOWN = 10
_MAX_NAME_LENGTH = MAX_LABEL_LENGTH - 2
_USER_METADATA_KEYS = {"name", "namespace", "labels", "annotations"}
_SERVER_METADATA_KEYS = {
    "finalizers",
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "managedFields",
}
_UNQUOTED_ACTION_PATTERN = re.compile(r"""^[^"'#]*(:|-|\[|,)\s*\{\{""")
# YAML pasted from a word processor or web page would parse, but mean something else.
_TYPOGRAPHY_ERRORS = {
    re.compile(r"^ *\xa0"): "it is indented with no-break spaces. Use plain ones.",
    re.compile(r"^[- ]*+([\w./-]+: +)?[\u2018\u201c]\{\{"): "use straight quotes, not curly ones.",
}


def format_template_yaml(stored: Json) -> str:
    """Returns a template's YAML without default values."""
    spec = TemplateSpec.model_validate(stored["spec"])
    written = spec.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    return _dump_yaml(portable_manifest(stored), written)


def build_example_yaml(registry: TenantRegistry, catalog: ProjectCatalog) -> str:
    """Returns an example: a database of the first plan that the project can order, and a login."""
    offers = [offer for family in catalog.families for offer in family.offers]
    spec: Json = {"registryId": registry.name}
    if offer := min(offers, key=lambda offer: offer.unavailable is not None, default=None):
        service = ManagedService(metadata=Metadata(name="any"), spec=offer.spec).manifest()["spec"]
        binding = {"serviceRef": {"name": "{{ .uid }}-db"}, "role": offer.blueprint.roles[0]}
        db = _build_example_entry(
            "db", ManagedService.API.api_version, ManagedService.API.kind, spec=service
        )
        login = _build_example_entry(
            "login", ServiceBinding.API.api_version, ServiceBinding.API.kind, spec=binding
        )
        db["deletionPolicy"], login["dependIds"] = EntryDeletionPolicy.RETAIN.value, ["db"]
        spec["manifests"] = [db, login]
    else:
        spec["configMaps"] = [
            _build_example_entry("settings", "v1", "ConfigMap", data={"host": "{{ .host }}"})
        ]
    api, name = TenantTemplate.API, f"{registry.name[:40].rstrip('-.')}-database"
    metadata = {"name": name, "namespace": registry.namespace}
    return _dump_yaml({"apiVersion": api.api_version, "kind": api.kind, "metadata": metadata}, spec)


def _build_example_entry(id_: str, version: str, kind: str, **body: Json) -> Json:
    spec = {"apiVersion": version, "kind": kind, **body}
    return {"id": id_, "nameTemplate": "{{ .uid }}-" + id_, "spec": spec}


def _dump_yaml(manifest: Json, spec: Json) -> str:
    """Dumps a template with each entry's `spec` last, starting with `apiVersion` and `kind`."""

    def tidy(entry: Json) -> Json:
        body = entry["spec"]
        first = {key: body[key] for key in ("apiVersion", "kind") if key in body}
        rest = {key: value for key, value in entry.items() if key != "spec"}
        return rest | {"spec": first | body}

    lists = {key: list(map(tidy, entries)) for key, entries in spec.items() if key != "registryId"}
    return to_yaml([manifest | {"spec": {"registryId": spec["registryId"], **lists}}])


def parse_template_yaml(text: str, namespace: str, registry: str, name: str = "") -> TenantTemplate:
    """Parses a template, or raises `RefusedError`. `name` is set when editing one."""
    manifest = _load_yaml(text)
    if not (isinstance(manifest.get("metadata"), dict) and isinstance(manifest.get("spec"), dict)):
        raise refusal(Reason.INVALID_INPUT, "A manifest needs metadata and spec.")
    metadata = {"namespace": namespace} | manifest["metadata"]
    fixed = {
        "apiVersion": TenantTemplate.API.api_version,
        "kind": TenantTemplate.API.kind,
        "metadata.namespace": namespace,
        "spec.registryId": registry,
    } | ({"metadata.name": name} if name else {})
    errors = [
        f"{path} must be {value}."
        for path, value in fixed.items()
        if get_path(manifest | {"metadata": metadata}, path) != value
    ]
    # What `kubectl get` adds may be left in. Anything else that would be ignored is refused.
    unknown = sorted(manifest.keys() - {"apiVersion", "kind", "metadata", "spec", "status"})
    unknown_metadata = sorted(metadata.keys() - _USER_METADATA_KEYS - _SERVER_METADATA_KEYS)
    unknown += [f"metadata.{key}" for key in unknown_metadata]
    errors += [f"{sanitize_text(path, 200)} is not a known field." for path in unknown]
    _raise_if_errors([*errors, *_validate_metadata(metadata), *_validate_spec(manifest["spec"])])
    annotations = metadata.get("annotations") or {}
    written = {
        "name": metadata["name"],
        "namespace": namespace,
        "labels": metadata.get("labels") or {},
        "annotations": {
            key: value for key, value in annotations.items() if is_portable_annotation(key)
        },
    }
    template = TenantTemplate.parse({"metadata": written, "spec": manifest["spec"]})
    problems = template_problems(template.spec, SANDBOX.check_syntax)
    _raise_if_errors([problem.message for problem in problems])
    return template


def _load_yaml(text: str) -> Json:
    lines = ["", *text[:MAX_TEMPLATE_BYTES].splitlines(), ""]
    for number, line in enumerate(lines):
        for pattern, message in _TYPOGRAPHY_ERRORS.items():
            if pattern.match(line):
                raise refusal(Reason.INVALID_INPUT, f"Line {number}: {message}")
    try:
        return from_yaml(text, MAX_TEMPLATE_BYTES, _MAX_DEPTH)
    except RefusedError as refused:
        match = re.match(r"Line (\d+):", str(refused))
        if match and _UNQUOTED_ACTION_PATTERN.match(lines[int(match[1])]):
            message = f"{match[0]} a value that starts with {{{{ must be in quotes."
            raise refusal(refused.reason, message) from None
        raise


def _validate_metadata(metadata: Json) -> list[str]:
    name, errors = metadata.get("name"), []
    if not (
        isinstance(name, str)
        and len(name) <= _MAX_NAME_LENGTH
        and re.fullmatch(DNS_SUBDOMAIN, name)
    ):
        errors.append(
            f"metadata.name has 1 to {_MAX_NAME_LENGTH} lowercase letters, digits and hyphens,"
            " with no hyphen at either end."
        )
    for key in ("labels", "annotations"):
        values = metadata.get(key) or {}
        if not (isinstance(values, dict) and all(isinstance(v, str) for v in values.values())):
            errors.append(f"metadata.{key} must be a map of text. Put numbers in quotes.")
    return errors


def _validate_spec(spec: Json) -> list[str]:
    try:
        TemplateSpec.model_validate(spec, extra="forbid", by_alias=True, by_name=False)
    except ValidationError as error:
        details = error.errors(include_input=False)[: _MAX_ERRORS_SHOWN + 1]
        return [_format_validation_error(detail) for detail in details]
    return []


def _format_validation_error(error: ErrorDetails) -> str:
    steps = (f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"])
    path = sanitize_text("spec" + "".join(steps), 200)
    messages = {
        "extra_forbidden": " is not a known field",
        "missing": " is required",
        "string_type": " must be text. Put it in quotes",
        "model_type": " must be a map",
        "dict_type": " must be a map",
        "list_type": " must be a list",
    }
    return f"{path}{messages.get(error['type'], ': ' + error['msg'])}."


def _raise_if_errors(errors: list[str]) -> None:
    if len(errors) > _MAX_ERRORS_SHOWN:
        errors = [*errors[:_MAX_ERRORS_SHOWN], "There is more."]
    refuse_if_any(Problem(Reason.VALIDATION_FAILED, message) for message in errors)
