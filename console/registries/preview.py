"""Renders what the controller would apply for one row, using the controller's rules."""

import json
import time
from dataclasses import dataclass

from chandlery.adapters.go_templates.limits import MAX_CHARACTERS
from chandlery.adapters.go_templates.sandbox import SANDBOX
from chandlery.contract.documents import to_yaml
from chandlery.contract.errors import RefusedError
from chandlery.contract.kinds import Tenant, TenantTemplate
from chandlery.contract.kinds.tenant_template import TemplateEntry
from chandlery.contract.meta import Json
from chandlery.contract.rules.registry import ownership, rows
from chandlery.contract.rules.registry.rendering import render_manifest, render_tenant_spec
from chandlery.contract.rules.registry.templates import sort_by_dependencies
from chandlery.core.accounts.commands.guard import form_refusal

_TIMEOUT_SECONDS = 5
_LIMIT_EXCEEDED_MESSAGE = f"Not shown: a preview stops after {_TIMEOUT_SECONDS} seconds, or 1 MiB."


@dataclass(frozen=True)
class RenderedEntry:
    entry: TemplateEntry
    name: str = ""
    yaml: str = ""
    error: str = ""


def build_preview(template: TenantTemplate, row: rows.RegistryRow) -> list[RenderedEntry]:
    """Renders the entries in apply order. Raises `RefusedError` if the row gets no tenant."""
    unusable = (problem for _, problem in rows.find_invalid_rows([row]))
    if problem := rows.name_problem(row.uid, template.name) or next(unusable, None):
        raise form_refusal(problem.reason, f"This row would get no tenant. {problem.message}")
    deadline, remaining = time.monotonic() + _TIMEOUT_SECONDS, MAX_CHARACTERS
    variables = row.variables(template.spec.registry_id, template.name)
    spec = render_tenant_spec(template, variables, SANDBOX.render)
    name, namespace = rows.tenant_name(row.uid, template.name), template.namespace
    spec = spec | {"uid": row.uid, "templateRef": template.name}
    tenant = Tenant.parse({"metadata": {"name": name, "namespace": namespace}, "spec": spec})
    results = []
    for entry in sort_by_dependencies(tenant.spec.entries):
        if remaining <= 0 or time.monotonic() > deadline:
            results.append(RenderedEntry(entry, error=_LIMIT_EXCEEDED_MESSAGE))
            continue
        try:
            manifest = render_manifest(entry, namespace, variables, SANDBOX.render)
            manifest = _add_tracking_metadata(manifest, entry, tenant)
        except RefusedError as refusal:
            results.append(RenderedEntry(entry, error=str(refusal)))
        else:
            results.append(RenderedEntry(entry, manifest["metadata"]["name"], to_yaml([manifest])))
            remaining -= len(results[-1].yaml)
    return results


def _add_tracking_metadata(manifest: Json, entry: TemplateEntry, tenant: Tenant) -> Json:
    """Adds the ownership metadata, except the owner reference: the tenant has no UID yet."""
    if (manifest["apiVersion"], manifest["kind"]) == ("v1", "Namespace"):
        del manifest["metadata"]["namespace"]
    # Round-trip through JSON, since the YAML dumper rejects enums.
    marked: Json = json.loads(json.dumps(ownership.with_ownership(manifest, entry, tenant)))
    marked["metadata"].pop("ownerReferences", None)
    return {key: marked[key] for key in ("apiVersion", "kind", "metadata")} | marked
