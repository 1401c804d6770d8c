from urllib.parse import parse_qsl, urlsplit

import pytest
import yaml

from chandlery.contract.quantities import parse_bytes
from chandlery.core.audit.models import AuditEvent
from tests.helpers import catalog

URL = "/p/acme-shop/create/"


def send(pages, step, **values):
    return pages.client("tenant").post(
        f"{URL}?step={step}", {"plan": "postgresql-production", **values}
    )


@pytest.mark.parametrize(
    ("field", "typed", "message"),
    [
        ("storage", "501", "501 GiB is outside this plan. Choose between 1 GiB and 500 GiB."),
        ("cpu", "0.25", "0.25 vCPU is outside this plan. Choose between 0.5 vCPU and 8 vCPU."),
        (
            "instances",
            "6",
            "6 members is outside this plan. Choose between 2 members and 5 members.",
        ),
        ("instances", "2.5", "Enter a whole number, such as 3."),
        *(
            ("memory", text, "Enter a number: 1 to 32 GiB.")
            for text in ("", "2GB", "1,5", "-2", "NaN", "1e999")
        ),
        ("plan", "hidden", "This plan is no longer offered. Choose another."),
    ],
)
def test_a_size_outside_the_plan_stays_in_the_form(pages, field, typed, message):
    response = send(pages, 2, go=3, **{field: typed})
    assert (response.status_code, response.context["step"]) == (422, 2)
    form = response.context["form"]
    assert (form.errors, form[field].value()) == ({field: [message]}, typed)


@pytest.mark.parametrize("name", ["Orders", "my db", "-a", "a" * 41, "a/b", "zürich", "", "a\x00"])
def test_a_bad_name_stays_in_the_form(pages, name):
    response = send(pages, 3, name=name, param_database="shop")
    assert list(response.context["form"].errors) == ["name"]
    assert 'value="shop"' in response.text


def test_a_taken_name_is_refused_and_never_suggested(pages):
    pages.put(catalog.to_manifest(catalog.running_service("pg-1")))
    assert "already has a service named pg-1" in send(pages, 3, name="pg-1").text
    assert pages.client("tenant").get(URL).context["form"]["name"].value() == "pg-2"


def test_the_last_step_returns_to_an_earlier_mistake(pages):
    assert send(pages, 3, storage="9000").context["step"] == 2


def test_going_back_keeps_even_what_is_wrong(pages):
    target = dict(
        parse_qsl(
            urlsplit(send(pages, 3, go=2, name="Bad Name", param_readonlyRole="false").url).query
        )
    )
    assert (target["step"], target["name"], target["param_readonlyRole"]) == (
        "2",
        "Bad Name",
        "false",
    )


def test_changing_tier_keeps_only_the_sizes_that_were_chosen(pages):
    sizes = {"cpu": "0.5", "memory": "3", "storage": "10", "instances": "1"}
    target = dict(
        parse_qsl(
            urlsplit(send(pages, 2, go=3, sized_for="postgresql-development", **sizes).url).query
        )
    )
    assert {name: target[name] for name in sizes} == {
        "cpu": "1",
        "memory": "3",
        "storage": "20",
        "instances": "3",
    }


def test_values_as_people_type_them_make_the_same_manifest(pages):
    def manifest(**values):
        form = pages.client("tenant").get(URL, values).context["form"]
        assert not form.errors
        return next(yaml.safe_load_all(form.new_service.to_yaml()))

    clean = manifest(name="orders", memory="1.5", instances="1")
    assert manifest(name=" orders ", memory=" 1.50", instances="1.0") == clean
    assert clean["spec"]["compute"] == {"cpu": "500m", "memory": "1536Mi"}


def test_without_a_cluster_the_write_fails_clearly_and_nothing_typed_is_lost(pages):
    response = send(pages, 3, name="orders")
    assert response.status_code == 422
    assert "Cannot use the kubeconfig" in response.text
    assert 'value="orders"' in response.text
    assert AuditEvent.objects.get(action="service.create").detail["reason"] == "ClusterUnavailable"


def test_a_plans_own_decimal_size_passes_unchanged(pages):
    plan = catalog.plan_manifest()
    plan["spec"]["capacity"] |= {"storage": "10G", "maxStorage": "10G"}
    pages.put(catalog.stored(plan))
    form = pages.client("tenant").get(URL, {"plan": "postgresql-production"}).context["form"]
    assert (form.errors, form["storage"].value()) == ({}, "9.313")
    assert parse_bytes(form.new_service.spec.storage.size) == 10**10
