"""The console's fields for a service's allowed addresses, and their place on the Connect card."""

import pytest

from chandlery.contract.kinds.service_status import ServiceCondition
from services.forms.prefill import get_prefill_values
from tests.helpers import catalog, fleet

CREATE = "/p/acme-shop/create/?step=3"
SERVICE = "/p/acme-shop/services/orders/"


@pytest.fixture
def public(pages):
    status = {"publicHost": "db.example.com", "allowedCIDRs": ["10.0.0.0/16"]}
    pages.put(catalog.plane_manifest(status=status))
    return pages


def put_service(pages, service):
    pages.put(catalog.stored(service.manifest(), **service.status.to_json()))


def test_no_field_is_offered_without_a_public_host(pages):
    put_service(pages, fleet.service())
    for url in (CREATE, f"{SERVICE}settings/"):
        assert "Allowed addresses" not in pages.client("tenant").get(url).text


def test_both_forms_name_the_providers_ranges(public):
    put_service(public, fleet.service())
    for url in (CREATE, f"{SERVICE}settings/"):
        assert "all that the provider allows: 10.0.0.0/16." in public.client("tenant").get(url).text


def test_the_create_form_checks_ranges_and_warns_of_useless_ones(public):
    def form(typed):
        values = {"plan": "postgresql-production", "allowed_cidrs": typed}
        return public.client("tenant").get(CREATE, values | {"step": 3}).context["form"]

    assert "Write ranges such as" in form("10.0.1.0/24, office").errors["allowed_cidrs"][0]
    accepted = form("10.0.1.0/24 192.0.2.0/24")
    assert accepted.new_service.spec.parameters["expose"] == {
        "allowedCIDRs": ["10.0.1.0/24", "192.0.2.0/24"]
    }
    assert accepted.warnings() == [
        "192.0.2.0/24 has no effect. The provider allows only 10.0.0.0/16."
    ]
    assert "expose" not in form("").new_service.spec.parameters


def test_fix_and_recreate_keeps_every_range():
    ranges, service = [f"10.0.{number}.0/24" for number in range(32)], fleet.service()
    service.spec.parameters = {"expose": {"allowedCIDRs": ranges}}
    assert get_prefill_values(service)["allowed_cidrs"] == ", ".join(ranges)


def test_the_connect_card_is_redrawn_with_the_ranges_and_their_warning(pages):
    def card():
        put_service(pages, service)
        response = pages.client("tenant").get(SERVICE)
        return response.context["connection"].render_key, response.text

    service = fleet.service()
    before, _ = card()
    [endpoint] = service.status.endpoints
    endpoint.addresses[0].host, endpoint.reachable_from = "2001:db8::1", "2001:db8::/48"
    service.set_condition(ServiceCondition.RANGES_LIMITED, True, "Outside", "::/1 has no effect.")
    after, page = card()
    assert after != before
    assert "Reachable from 2001:db8::/48." in page
    assert 'id="connect-ranges"' in page
    assert "//[2001:db8::1]:25432/" in page
