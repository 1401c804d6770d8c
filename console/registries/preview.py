"""What the controller would apply for one row, by the rules that it uses."""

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
    """In the order of applying. Raises `RefusedError` if the row would get no tenant at all."""
    unusable = (problem for _, problem in rows.find_invalid_rows([row]))
    if problem := rows.name_problem(row.uid, template.name) or next(unusable, None):
        raise form_refusal(problem.reason, f"This row would get no tenant. {problem.message}")
    deadline, room = time.monotonic() + _TIMEOUT_SECONDS, MAX_CHARACTERS
    variables = row.variables(template.spec.registry_id, template.name)
    spec = render_tenant_spec(template, variables, SANDBOX.render)
    name, namespace = rows.tenant_name(row.uid, template.name), template.namespace
    tenant = Tenant.parse(
        {
            "metadata": {"name": name, "namespace": namespace},
            "spec": spec | {"uid": row.uid, "templateRef": template.name},
        }
    )
    results = []
    for entry in sort_by_dependencies(tenant.spec.entries):
        if room <= 0 or time.monotonic() > deadline:
            results.append(RenderedEntry(entry, error=_LIMIT_EXCEEDED_MESSAGE))
            continue
        try:
            manifest = _add_tracking_metadata(
                render_manifest(entry, namespace, variables, SANDBOX.render), entry, tenant
            )
        except RefusedError as refusal:
            results.append(RenderedEntry(entry, error=str(refusal)))
        else:
            results.append(RenderedEntry(entry, manifest["metadata"]["name"], to_yaml([manifest])))
            room -= len(results[-1].yaml)
    return results


def _add_tracking_metadata(manifest: Json, entry: TemplateEntry, tenant: Tenant) -> Json:
    """With no owner reference, which holds a UID that a tenant gets only once it is stored."""
    if (manifest["apiVersion"], manifest["kind"]) == ("v1", "Namespace"):
        del manifest["metadata"]["namespace"]
    # As it travels: YAML would not take the marks, which are enums.
    marked: Json = json.loads(json.dumps(ownership.with_ownership(manifest, entry, tenant)))
    marked["metadata"].pop("ownerReferences", None)
    return {key: marked[key] for key in ("apiVersion", "kind", "metadata")} | marked
