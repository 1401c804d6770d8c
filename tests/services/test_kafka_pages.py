"""The console builds a family's `Custom` operations from its blueprint alone."""

import re

import pytest

from chandlery.controller.families.kafka.blueprint import BLUEPRINT
from services.forms.operation import OperationForm
from tests.helpers import catalog, kafka, manifests

HOME = "/p/acme-shop/services/events"


@pytest.fixture
def service(pages):
    events = kafka.service(engineVersion="4.2.0")
    pages.put(*kafka.objects(), catalog.to_manifest(events))
    return events


def test_each_kind_has_its_own_form_unless_it_is_turned_off(pages, service):
    client = pages.client("tenant")
    page = client.get(f"{HOME}/operations/").text
    links = dict(re.findall(r'id="control-Custom-(\w+)" href="([^"]+)"', page))
    assert list(links) == ["CreateTopic", "UpdateTopic", "DeleteTopic", "SetQuotas", "RebootNode"]
    assert "Turn on parameters.rebalance.enabled" in page
    assert "this class cannot run" not in page
    assert '<option value="events-controller-2"' in client.get(links["RebootNode"]).text
    assert client.get(f"{HOME}/operations/new/Custom/").status_code == 404


def test_a_form_asks_for_its_kind_and_only_what_was_filled_in(service):
    operation = BLUEPRINT.operation("Custom-UpdateTopic")
    assert (
        OperationForm(service, operation, None).fields["param_cleanupPolicy"].widget.choices[0][0]
        == ""
    )
    data = {"service_uid": service.uid, "request_key": "a" * 32, "param_topic": "orders"}
    form = OperationForm(
        service, operation, data | {"param_partitions": "6", "param_kind": "DeleteTopic"}
    )
    assert form.is_valid(), form.errors
    assert form.build_request().parameters == {
        "kind": "UpdateTopic",
        "topic": "orders",
        "partitions": 6,
    }


def test_an_upgrade_offers_the_versions_of_its_type(service):
    def versions(type_):
        form = OperationForm(service, BLUEPRINT.operation(type_), None)
        return [value for value, _ in form.fields["param_version"].widget.choices]

    assert (versions("MinorUpgrade"), versions("MajorUpgrade")) == (["4.2.1"], ["4.3.1", "4.3.0"])


def test_a_provider_sees_what_a_request_would_lose(pages, service):
    parameters = {"kind": "DeleteTopic", "topic": "orders.eu"}
    request = manifests.operation(catalog.to_manifest(service), "Custom", parameters=parameters)
    pages.put(catalog.stored(request, phase="AwaitingApproval"))
    page = pages.client("provider").get(f"/p/acme-shop/operations/{request['metadata']['name']}/")
    for text in ("Delete topic", "orders.eu", "Every record of the topic"):
        assert text in page.text


def test_no_page_promises_a_backup(pages, service):
    client = pages.client("tenant")
    for tab, text in (
        ("", "None on this plan"),
        ("backups/", "has no backups"),
        ("delete/", "has no backups"),
    ):
        page = client.get(f"{HOME}/{tab}").text
        assert text in page
        assert "until they expire" not in page
