"""An edit that would delete many tenants' objects is held, like the removal of the tenants."""

import pytest

from chandlery.adapters.go_templates.sandbox import SANDBOX
from chandlery.contract.kinds import TenantTemplate
from chandlery.contract.meta import utc_now
from chandlery.contract.rules.registry.rendering import render_tenant_spec
from chandlery.controller.registry import sync_plan
from chandlery.controller.registry.dropped_resources import find_dropped_resources
from tests.helpers import manifests
from tests.helpers.catalog import stored
from tests.helpers.kubectl import object_args
from tests.helpers.waiting import eventually
from tests.registry import mirrored
from tests.registry.customers import KEY_PREFIX, entry, template
from tests.registry.test_rules import CRM, plan_for, row, tenants_for

CONFIRM = "chandlery.internal/confirm-removals"
DB = entry("db", "ManagedService", mirrored.SERVICES)
WEB = entry("web", "Deployment", "apps/v1")


def dropped(tenant, *entries, plan="web"):
    variables = row("oak", plan).variables("crm", "app")
    edited = TenantTemplate.parse(stored(template("app", "crm", manifests=list(entries))))
    spec = render_tenant_spec(edited, variables, SANDBOX.render) | {
        "uid": "oak",
        "templateRef": "app",
    }
    return [
        resource.id for resource in find_dropped_resources(tenant, spec, variables, SANDBOX.render)
    ]


def named_in_body(name):
    return {"id": "web", "spec": WEB["spec"] | {"metadata": {"name": name}}}


@pytest.mark.parametrize(
    ("entries", "lost"),
    [
        ([DB, WEB], []),
        ([DB], ["web"]),
        ([WEB], []),  # The database is retained.
        ([DB, WEB | {"id": "site"}], []),
        ([DB, WEB | {"nameTemplate": "{{ .uid }}-site"}], ["web"]),
        ([DB, WEB | {"nameTemplate": "{{ .uid }}-site", "deletionPolicy": "Retain"}], []),
        ([DB, WEB | {"nameTemplate": "Not A Name"}], []),
        ([DB, WEB | {"targetNamespace": "elsewhere"}], ["web"]),
        ([DB, entry("web", "StatefulSet", "apps/v1")], ["web"]),
        ([DB, entry("web", "Deployment", "apps/v2")], []),
        ([DB, named_in_body("{{ .uid }}-{{ .plan }}")], []),
        ([DB, named_in_body("{{ .uid }}-{{ .activate }}")], ["web"]),
    ],
)
def test_which_edits_delete_an_object(entries, lost):
    assert dropped(mirrored.tenant("oak"), *entries) == lost


def test_an_object_that_only_a_failing_entry_has_kept_still_counts():
    tenant = mirrored.tenant("oak")
    web = tenant["status"]["resources"][1]
    web["state"] = "Removing"
    assert dropped(tenant, DB) == []
    tenant["status"]["resources"].append(web | {"name": "", "state": "Failed", "applied": False})
    assert dropped(tenant, DB) == ["web"]


def test_deleting_one_template_of_many_is_held():
    rows = [row(f"r{n}") for n in range(10)]
    templates = [TenantTemplate.parse(stored(template(f"t{n}", "crm"))) for n in range(5)]
    existing = {
        name: t for source in templates for name, t in tenants_for(*rows, of=source).items()
    }
    held = sync_plan.check_removal_limit(plan_for(rows, existing, templates[1:]), CRM, utc_now())
    assert (held.count, held.of) == (10, 50)


def test_the_page_says_which_objects_would_go_and_that_their_tenants_stay(pages):
    objects = [{"template": "app", "id": "web", "kind": "Deployment", "count": 1}]
    held = mirrored.held("ash-app", "oak-app") | {"staying": ["oak-app"], "objects": objects}
    registry = mirrored.registry("crm", heldRemovals=held)
    pages.put(registry, mirrored.tenant("oak"))
    page = pages.client("tenant").get("/p/acme-shop/registries/crm/removals/")
    assert "Remove objects of 2 of 10 tenants?" in page.text
    assert page.text.count("(removed entirely)") == 1
    assert [(effect.id, effect.count) for effect in page.context["removal_effects"]] == [("web", 1)]


def test_removing_or_renaming_an_entry_waits_for_an_admin(customers, tenant, admin):
    uids = [manifests.unique("c") for _ in range(4)]
    keep, files = entry("keep"), entry("files", name="{{ .uid }}-{{ .plan }}")
    app = customers.template(configMaps=[keep, files])
    customers.add(*uids)
    customers.until(lambda status: status.get("ready") == 4)

    def objects():
        items = admin.items("configmaps", "-n=acme-shop")
        names = (item["metadata"]["name"].rpartition("-") for item in items)
        return sorted(suffix for uid, _, suffix in names if uid in uids)

    def held(*ids):
        def listed(status):
            return [item["id"] for item in status.get("heldRemovals", {}).get("objects", ())]

        return customers.until(lambda status: listed(status) == list(ids)).get("heldRemovals")

    before = ["basic"] * 4 + ["keep"] * 4
    tenant.patch(app, {"spec": {"configMaps": [keep]}})
    first = held("files")
    assert (first["count"], first["of"], first["objects"][0]["count"]) == (4, 4, 4)
    tenant.patch(app, {"spec": {"configMaps": [keep, files]}})
    assert (held(), objects()) == (None, before)

    customers.change("plan = 'pro'", *uids)
    first = held("files")
    tenant.patch(app, {"spec": {"configMaps": [keep | {"nameTemplate": "{{ .uid }}-new"}, files]}})
    second = held("files", "keep")
    tenant.annotate(customers.registry, {CONFIRM: first["token"]})
    tenant.until(customers.registry, lambda s: CONFIRM not in s["metadata"].get("annotations", {}))
    assert objects() == before

    tenant.annotate(customers.registry, {CONFIRM: second["token"]})
    eventually(lambda: objects() == ["new"] * 4 + ["pro"] * 4)
    assert (held(), customers.tenants()) == (None, sorted(uids))


def test_retain_counts_although_the_template_is_deleted_before_a_sync(customers, tenant, admin):
    uid, server = manifests.unique("c"), customers.server
    app = customers.template(configMaps=[entry("files")])
    customers.add(uid)
    customers.until(lambda status: status.get("ready") == 1)
    server.run(f"RENAME TABLE {customers.table} TO {customers.table}_away")
    tenant.until_reason(customers.registry, "Ready", "DatabaseConnectionFailed")
    tenant.patch(app, {"spec": {"configMaps": [entry("files", deletionPolicy="Retain")]}})
    tenant("delete", *object_args(app))
    server.run(f"RENAME TABLE {customers.table}_away TO {customers.table}")
    eventually(lambda: customers.tenants() == [])
    retained = admin.named("configmap", f"{uid}-files")
    assert retained["metadata"]["labels"][f"{KEY_PREFIX}orphaned"] == "true"
