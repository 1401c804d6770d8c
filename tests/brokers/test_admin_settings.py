"""Turns a broker form's input into its spec, and validates a preset's parameters."""

import pytest

from chandlery.adapters import pki
from chandlery.adapters.addresses import parse_networks
from chandlery.contract.errors import RefusedError
from chandlery.contract.kinds.broker import Broker
from chandlery.contract.kinds.broker_catalog import BaseBrokerPlan
from chandlery.contract.rules.brokers.restrictions import restriction_problems
from chandlery.core.accounts.models import Project
from console.brokers.forms.brokers import BrokerForm
from console.brokers.partial_schema import validate_partial_parameters
from console.brokers.specs import build_broker_spec
from tests.helpers.broker import PROVIDER_HOST
from tests.helpers.broker_manifests import broker, catalog_manifests

NEW = {"url": "https://b.example", "method": "basic", "username": "u", "password": "p"}
AUTHORITY = pki.create_ca("Brokers")


def settings_of(before=None, **typed):
    unbound = BrokerForm(None, before)
    initial = {field.name: field.value() for field in unbound if field.value() is not None}
    form = BrokerForm(initial | ({} if before else NEW) | typed, before)
    assert form.is_valid(), form.errors
    return form.to_input()


def spec_of(before=None, project=None, **typed):
    secret = before.secret_name if before else "login"
    return build_broker_spec(settings_of(before, **typed), project, secret, before and before.spec)


def refusals(before=None, project=None, **typed):
    with pytest.raises(RefusedError) as refused:
        spec_of(before, project, **typed)
    return {problem.field: problem.message for problem in refused.value.problems}


def stored(**spec):
    return Broker.parse(broker("b", **spec))


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        (" https://b.example/ ", "https://b.example"),
        ("HTTPS://B.example/v2", "https://b.example"),
        ("https://b.example:8443/osb/v2/", "https://b.example:8443/osb"),
        ("https://b.example/v2/catalog", "https://b.example"),
        ("https://b.example/v2/osb", "https://b.example/v2/osb"),
        ("https://v2", "https://v2"),
    ],
)
def test_a_url_is_taken_as_people_paste_it(typed, url):
    assert spec_of(url=typed).url == url


@pytest.mark.parametrize(
    ("typed", "field", "cause"),
    [
        ({"url": "b.example"}, "url", "starts with https://"),
        ({"url": "https://u:p@b.example"}, "url", "Leave the user name and password out"),
        ({"url": "https://b.example/?key=1"}, "url", "no query"),
        ({"url": "https://b.example/" + "a" * 500}, "url", "at most 500"),
        ({"password": ""}, "password", "Enter the password."),
        ({"username": "u:p"}, "username", "colon"),
        ({"password": "p\u200bq"}, "password", "invisible"),
        ({"method": "bearer"}, "token", "Enter the token."),
        ({"method": "bearer", "token": "a b"}, "token", "no spaces"),
        ({"ca_bundle": "a certificate"}, "ca_bundle", "in PEM"),
        ({"ca_bundle": AUTHORITY.certificate + AUTHORITY.certificate[:99]}, "ca_bundle", "whole"),
        ({"ca_bundle": AUTHORITY.certificate + AUTHORITY.key}, "ca_bundle", "private key"),
        ({"only_plans": "(small)"}, "only_plans", "brackets"),
        ({"never_plans": " ".join(map(str, range(999)))}, "never_plans", "Shorten it"),
    ],
)
def test_what_is_wrong_is_named_on_its_field(typed, field, cause):
    [(actual, message)] = refusals(**typed).items()
    assert actual == field
    assert cause in message


def test_the_providers_networks_are_closed_to_projects(settings):
    settings.PROVIDER_NETWORKS, url = parse_networks([PROVIDER_HOST]), f"http://{PROVIDER_HOST}"
    assert spec_of(url=url).url == url
    assert "private address" in refusals(project=Project(), url=url)["url"]


def test_a_token_may_be_pasted_with_its_scheme():
    typed = settings_of(method="bearer", token=" Bearer abc.def\n")
    assert typed.credentials == {"token": "abc.def"}
    assert "abc.def" not in repr(typed)


def test_a_bundle_keeps_its_certificates_and_nothing_else():
    indented = "".join(f"    {line}\r\n" for line in AUTHORITY.certificate.splitlines())
    assert spec_of(ca_bundle=f"subject=CN=Brokers\n{indented}").ca_bundle == AUTHORITY.certificate


@pytest.mark.parametrize(
    "change",
    [
        *({"url": url} for url in ("https://c.example", "http://b.example", "https://b.example:1")),
        {"url": "https://b.example/moved"},
        {"ca_bundle": AUTHORITY.certificate},
    ],
)
def test_changing_the_destination_requires_the_credentials_again(change):
    assert spec_of(stored(), relist="3600").relist_interval_seconds == 3600
    assert "again" in refusals(stored(), **change)["password"]


def test_an_untouched_form_changes_nothing_that_kubectl_wrote():
    plans = ["spec.free == true", "spec.externalName in (big plan,b)", "spec.externalName=a", "?"]
    before = stored(
        url="https://b.example/v2",
        caBundle=f"# Ours\n{AUTHORITY.certificate}",
        relistIntervalSeconds=90,
        relistRequests=4,
        catalogRestrictions={"servicePlan": plans, "serviceClass": ["spec.externalName in ()"]},
    )
    assert spec_of(before) == before.spec


def test_form_fields_become_restrictions_beside_those_written_with_kubectl():
    written = ["spec.externalID!=old", "spec.externalName notin (gpu)"]
    rules = spec_of(
        stored(catalogRestrictions={"servicePlan": written}),
        only_offerings="queue,mail  queue",
        never_offerings="beta",
        only_plans="small, “big plan”",
        never_plans="",
        free_only="true",
    ).catalog_restrictions
    assert rules.to_json() == {
        "serviceClass": ["spec.externalName in (queue, mail)", "spec.externalName notin (beta)"],
        "servicePlan": [
            "spec.externalName in (small, big plan)",
            "spec.free in (true)",
            "spec.externalID!=old",
        ],
    }
    assert list(restriction_problems(rules)) == []


def test_a_preset_may_leave_out_whatever_a_tenant_can_add():
    complete = {"required": ["to"], "properties": {"to": {"type": "string"}}}
    schema = {
        "required": [f"key{number}" for number in range(12)],
        "oneOf": [{"required": ["a"]}, {"required": ["b"]}],
        "properties": {
            "required": {"type": "integer"},
            "relay": complete,
            "routes": {"items": complete},
        },
    }
    plan = BaseBrokerPlan.parse(catalog_manifests(broker("b"), schema=schema)[1])

    def invalid_fields(**parameters):
        return [problem.field for problem in validate_partial_parameters(plan, parameters)]

    assert invalid_fields(relay={"other": 1}) == []
    assert invalid_fields(required="yes") == ["parameters.required"]
    assert invalid_fields(routes=[{}]) == ["parameters.routes.0.to"]
