"""Renders a template entry and a row into an object.

Each string is rendered separately and only once, so no value can inject a field, an object or a
template.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from chandlery.contract import names
from chandlery.contract.errors import Problem, RefusedError, refusal
from chandlery.contract.kinds.tenant_template import TemplateEntries, TemplateEntry, TenantTemplate
from chandlery.contract.meta import Json, get_path
from chandlery.contract.reasons import Reason

TEMPLATE_DELIMITER = "{{"
_MAX_TENANT_BYTES = 512 * 1024
_METADATA_TEMPLATE_FIELDS = (
    "nameTemplate",
    "targetNamespace",
    "labelsTemplate",
    "annotationsTemplate",
)
# The names that RBAC roles and their bindings allow.
_NAME = re.compile(rf"(?!\.\.?$)[^/%\s]{{1,{names.MAX_NAME_LENGTH}}}")

TemplateRenderer = Callable[[Sequence[str], Mapping[str, str]], list[str]]
"""Renders Go templates with variables. A `RefusedError`'s field is the failing one's index."""


class StringRenderError(RefusedError):
    """One string could not be rendered. The message may quote the row's values; `path` does not."""

    def __init__(self, path: str, problem: Problem) -> None:
        super().__init__(Problem(problem.reason, f"{path}: {problem.message}"))
        self.path = path


def iter_strings(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from iter_strings(item, f"{path}.{key}".lstrip("."))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from iter_strings(item, f"{path}[{index}]")


def render_tenant_spec(
    template: TenantTemplate, variables: Mapping[str, str], render: TemplateRenderer
) -> Json:
    """Returns the template's lists, with everything rendered except the objects' bodies."""
    lists = template.spec.model_dump(
        mode="json", by_alias=True, exclude_none=True, include=set(TemplateEntries.model_fields)
    )
    entries = [entry for items in lists.values() for entry in items]
    naming = {
        e["id"]: {key: e[key] for key in _METADATA_TEMPLATE_FIELDS if key in e} for e in entries
    }
    named = _render_document(naming, variables, render)
    spec = {
        key: [entry | named[entry["id"]] for entry in items]
        for key, items in lists.items()
        if items
    }
    # What etcd refuses looks like an outage, which would end the sync for every row.
    if len(json.dumps(spec)) > _MAX_TENANT_BYTES:
        raise refusal(Reason.RENDER_FAILED, "The row's Tenant is larger than 512 KiB.")
    return spec


def render_manifest(
    entry: TemplateEntry, project: str, variables: Mapping[str, str], render: TemplateRenderer
) -> Json:
    """Renders the object of a Tenant's entry. Raises `RefusedError`."""
    body = {key: value for key, value in entry.spec.items() if key != "status"}
    body = _render_document({"spec": body}, variables, render)["spec"]
    name = get_path(body, "metadata.name") if entry.name_template is None else entry.name_template
    namespace = entry.target_namespace or project
    if not (isinstance(name, str) and _is_valid_name(body, name)):
        raise refusal(Reason.RENDER_FAILED, f"{str(name)[:100]!r} cannot be a name.")
    if not names.is_dns_label(namespace):
        raise refusal(Reason.RENDER_FAILED, f"{namespace[:100]!r} cannot be a namespace.")
    metadata: Json = {"name": name, "namespace": namespace}
    labels = entry.labels_template or get_path(body, "metadata.labels")
    annotations = entry.annotations_template or get_path(body, "metadata.annotations")
    metadata |= {"labels": dict(labels or {}), "annotations": dict(annotations or {})}
    return {**body, "metadata": metadata}


def _is_valid_name(body: Json, name: str) -> bool:
    """Validates a name. An invalid one would count as a rename, and remove the old object."""
    group = str(body.get("apiVersion")).rpartition("/")[0]
    if (group, body.get("kind")) == (names.GROUP, "ManagedService"):
        return names.is_dns_label(name, names.MAX_SERVICE_NAME_LENGTH)
    if not (name.isprintable() and _NAME.fullmatch(name)):
        return False
    return group == "rbac.authorization.k8s.io" or bool(re.fullmatch(names.DNS_SUBDOMAIN, name))


def _render_document(
    document: Json, variables: Mapping[str, str], render: TemplateRenderer
) -> Json:
    places = [(path, text) for path, text in iter_strings(document) if TEMPLATE_DELIMITER in text]
    try:
        results = iter(render([text for _, text in places], variables) if places else ())
    except RefusedError as refused:
        [problem] = refused.problems
        if not problem.field:
            raise
        raise StringRenderError(places[int(problem.field)][0], problem) from None

    def filled(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: filled(item) for key, item in value.items()}
        if isinstance(value, list):
            return [filled(item) for item in value]
        return next(results) if isinstance(value, str) and TEMPLATE_DELIMITER in value else value

    return {key: filled(value) for key, value in document.items()}
