"""A row's values may be secret, so errors that quote them reach only roles that read Secrets."""

import pytest

from tests.helpers import manifests
from tests.registry import mirrored
from tests.registry.customers import entry


@pytest.mark.parametrize("page", ["registries/crm", "tenants/oak-app"])
def test_only_roles_that_read_secrets_see_an_objects_error(pages, page):
    failing = mirrored.tenant("oak", failure='Invalid value: "hunter2".')
    pages.put(mirrored.registry("crm"), failing)
    texts = {
        who: pages.client(who).get(f"/p/acme-shop/{page}/").text
        for who in ("tenant", "manager", "viewer", "support", "provider")
    }
    assert [who for who, text in texts.items() if "hunter2" in text] == ["tenant", "manager"]
    assert "Only roles that read credentials" in texts["viewer"]


def test_a_registrys_status_names_the_string_that_fails_and_no_value(customers):
    customers.template(configMaps=[entry("settings", name="{{ fail .plan }}")])
    customers.add(manifests.unique("c"), plan="hunter2")
    status = customers.until(lambda status: status.get("rowProblemCount") == 1)
    assert "settings.nameTemplate fails" in status["rowProblems"][0]["message"]
    assert "hunter2" not in str(status)
