"""What the controller would apply for one row, by the rules that it uses."""

import json
import time
from dataclasses import dataclass

from chandlery.adapters.go_templates.limits import MOST_CHARACTERS
from chandlery.adapters.go_templates.sandbox import SANDBOX
from chandlery.contract.documents import to_yaml
from chandlery.contract.errors import Refused
from chandlery.contract.kinds import Tenant, TenantTemplate
from chandlery.contract.kinds.tenant_template import Entry
from chandlery.contract.meta import Json
from chandlery.contract.rules.registry import rows, tracking
from chandlery.contract.rules.registry.rendering import manifest_for, tenant_spec
from chandlery.contract.rules.registry.templates import in_order
from chandlery.core.accounts.commands.guard import refused

_MOST_SECONDS = 5
_TOO_MUCH = f"Not shown: a preview stops after {_MOST_SECONDS} seconds, or 1 MiB."


@dataclass(frozen=True)
class Rendered:
    entry: Entry
    name: str = ""
    yaml: str = ""
    error: str = ""


def preview(template: TenantTemplate, row: rows.Row) -> list[Rendered]:
    """In the order of applying. Raises `Refused` if the row would get no tenant at all."""
    unusable = (problem for _, problem in rows.unusable([row]))
    if problem := rows.name_problem(row.uid, template.name) or next(unusable, None):
        raise refused(problem.reason, f"This row would get no tenant. {problem.message}")
    deadline, room = time.monotonic() + _MOST_SECONDS, MOST_CHARACTERS
    variables = row.variables(template.spec.registry_id, template.name)
    spec = tenant_spec(template, variables, SANDBOX.render)
    name, namespace = rows.tenant_name(row.uid, template.name), template.namespace
    tenant = Tenant.parse(
        {
            "metadata": {"name": name, "namespace": namespace},
            "spec": spec | {"uid": row.uid, "templateRef": template.name},
        }
    )
    results = []
    for entry in in_order(tenant.spec.entries):
        if room <= 0 or time.monotonic() > deadline:
            results.append(Rendered(entry, error=_TOO_MUCH))
            continue
        try:
            manifest = _marked(
                manifest_for(entry, namespace, variables, SANDBOX.render), entry, tenant
            )
        except Refused as refusal:
            results.append(Rendered(entry, error=str(refusal)))
        else:
            results.append(Rendered(entry, manifest["metadata"]["name"], to_yaml([manifest])))
            room -= len(results[-1].yaml)
    return results


def _marked(manifest: Json, entry: Entry, tenant: Tenant) -> Json:
    """With no owner reference, which holds a UID that a tenant gets only once it is stored."""
    if (manifest["apiVersion"], manifest["kind"]) == ("v1", "Namespace"):
        del manifest["metadata"]["namespace"]
    # As it travels: YAML would not take the marks, which are enums.
    marked: Json = json.loads(json.dumps(tracking.marked(manifest, entry, tenant)))
    marked["metadata"].pop("ownerReferences", None)
    return {key: marked[key] for key in ("apiVersion", "kind", "metadata")} | marked
