from types import SimpleNamespace

import pytest

from chandlery.contract.errors import RefusedError
from chandlery.contract.kinds import Tenant, TenantRegistry, TenantTemplate
from chandlery.controller.cache import ObjectCache
from chandlery.controller.registry import sync
from chandlery.controller.store import ResourceStore
from tests.helpers.catalog import stored
from tests.registry.customers import registry, template
from tests.registry.test_rules import TABLE, row, tenants_for


def test_a_template_that_is_back_before_the_table_has_been_read_keeps_its_tenants(monkeypatch):
    caches = {
        kind.API: ObjectCache(lambda _: None) for kind in (Tenant, TenantRegistry, TenantTemplate)
    }
    crm, [oak] = stored(registry("crm", TABLE)), tenants_for(row("oak")).values()
    oak["metadata"]["namespace"] = "acme-shop"
    caches[TenantRegistry.API].put([crm])
    caches[Tenant.API].put([oak])

    def read_table(_):
        caches[TenantTemplate.API].put([stored(template("app", "crm"))])
        return [["oak", "a.example", "1", ""]]

    monkeypatch.setattr(sync, "read_table", read_table)
    monkeypatch.setattr(sync, "delete_tenant", lambda *_: pytest.fail("It was removed."))
    context = SimpleNamespace(store=ResourceStore(None, caches))
    assert isinstance(sync.run(context, TenantRegistry.parse(crm), [], frozenset()), RefusedError)
