"""What tenants see of brokers, on a filled mirror."""

import pytest

from chandlery.contract.errors import Problem
from chandlery.contract.rules.brokers.schemas import sanitize_schema
from chandlery.core.accounts.models import Organization
from chandlery.core.ui.schema_forms import SchemaFields, SchemaForm
from tests.console.access import databases, url_of
from tests.helpers import brokered, catalog
from tests.helpers.broker_manifests import broker, catalog_manifests, preset

CATALOG = "/p/acme-shop/catalog/"


@pytest.fixture
def mailbox(pages):
    owner = broker("post-office")
    objects = catalog_manifests(owner, plans=("small", "legacy"), removed=["legacy"])
    pages.put(owner, *objects)
    return owner, *objects


def test_the_catalog_has_open_plans_presets_and_only_ones_own_brokers(pages, mailbox):
    own = broker("courier", "globex-web")
    small = mailbox[2]["metadata"]["name"]
    pages.put(
        own, *catalog_manifests(own, "parcels"), preset("in-us", small, parameters={"region": "us"})
    )
    tenant = pages.client("tenant")
    text = tenant.get(CATALOG, {"q": "messages"}).text
    assert ("mailbox:small" in text, "mailbox:in-us" in text) == (True, True)
    assert ("legacy" in text, "parcels" in text) == (False, False)
    assert "parcels" in pages.client("outsider").get("/p/globex-web/catalog/").text
    for plan in ("parcels:small", "mailbox:legacy"):
        assert tenant.get(f"/p/acme-shop/create/{plan}/").status_code == 404
    order = tenant.get("/p/acme-shop/create/mailbox:in-us/")
    assert order.context["form"]["param_region"].value() == '"us"'


def test_a_brokers_service_counts_against_the_limit(pages, mailbox):
    Organization.objects.update(service_limit=1)
    pages.put(catalog.to_manifest(brokered.service("inbox", *mailbox)))
    assert "has used all 1" in pages.client("tenant").get(CATALOG, {"q": "messages"}).text


def test_an_offering_named_like_an_engine_gets_none_of_its_pages_and_breaks_none(pages):
    owner = broker("mimic")
    objects = catalog_manifests(owner, "postgresql", ["postgresql-production"])
    pages.put(owner, *objects, catalog.to_manifest(brokered.service("orders", owner, *objects)))
    for who in ("tenant", "provider"):
        client = pages.client(who)
        for route, arguments, method, *_ in databases.ROWS:
            response = getattr(client, method)(url_of((route, arguments, method, None)))
            assert response.status_code < 500, route
    text = pages.client("tenant").get("/p/acme-shop/services/orders/").text
    assert "The broker mimic" in text
    assert "Scale" not in text


def schema_form(schema, data, initial=None):
    form = SchemaForm(data)
    form.schema = SchemaFields(form, sanitize_schema(schema), initial or {})
    form.is_valid()
    return form


def test_fields_give_values_of_the_schemas_types_and_keep_the_rest():
    properties = {
        "size": {"enum": [1, "1", None]},
        "on": {"type": "boolean"},
        "ratio": {"type": "number"},
        "a b": {"type": "object", "properties": {"c": {"type": ["string", "null"]}}},
        "rules": {"type": "array"},
    }
    empty = schema_form({"properties": properties}, {}, {"on": True, "other": 1})
    assert empty.schema.values() == {"other": 1}
    names = [field.name for field in empty.schema.fields()]
    typed = ['"1"', "false", "2.0", " text ", '\ufeff[{"a": 1}]\r\n']
    form = schema_form({"properties": properties}, dict(zip(names, typed, strict=True)))
    assert form.schema.values() == {
        "size": "1",
        "on": False,
        "ratio": 2,
        "a b": {"c": "text"},
        "rules": [{"a": 1}],
    }
    form.add_problem(Problem("", "Wrong.", "parameters.rules.0.a"))
    form.add_problem(Problem("", "This is required.", "parameters.hidden"))
    assert form.errors == {"param_rules": ["Wrong."], "__all__": ["hidden: This is required."]}


@pytest.mark.parametrize(
    ("typed", "cause"),
    [("{'a': 1}", "not JSON"), ("[1]", "an object"), ("[" * 9000, "not JSON")],
    ids=range(3),
)
def test_without_a_schema_parameters_are_typed_as_json(typed, cause):
    [name] = schema_form({}, {}).fields
    assert schema_form({}, {name: '{"a": [1]}'}).schema.values() == {"a": [1]}
    assert cause in schema_form({}, {name: typed}).errors[name][0]
