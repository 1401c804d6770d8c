"""The console's writes, at the real API server."""

from uuid import uuid4

import pytest

from chandlery.core.audit.models import AuditEvent
from chandlery.core.mirror.models import Operation, Service
from tests.helpers import manifests
from tests.helpers.concurrency import run_concurrently
from tests.helpers.postgres import psql

SHOP = "/p/acme-shop"


def create(console, name, key=None):
    form = {"name": name, "request_key": key or uuid4().hex, "deletion_policy": "Delete"}
    client = console.client("tenant")
    return lambda: client.post(f"{SHOP}/create/?step=3", form)


def delete_form(service, **more):
    metadata = service["metadata"]
    return {
        "uid": metadata["uid"],
        "generation": metadata["generation"],
        "deletion_policy": "Delete",
        **more,
    }


def page(service, tab):
    return f"{SHOP}/services/{service['metadata']['name']}/{tab}/"


@pytest.fixture
def name(tenant):
    chosen = manifests.unique("db")
    yield chosen
    tenant.destroy(manifests.service(chosen))


@pytest.fixture
def idle(console, create_service):
    service = create_service(placement=manifests.UNPLACEABLE)
    console.catch_up()
    return service


def test_a_create_form_sent_twice_at_once_makes_one_service(console, tenant, name):
    key = uuid4().hex
    responses = [
        *run_concurrently(create(console, name, key), create(console, name, key)),
        create(console, name, key)(),
    ]
    assert [response.url for response in responses] == [f"{SHOP}/services/{name}/"] * 3
    stored = tenant.named("msvc", name)
    assert Service.objects.get(name=name).uid == stored["metadata"]["uid"]
    assert stored["metadata"]["annotations"][manifests.REQUESTED_BY] == tenant.subject
    bindings = [
        binding
        for binding in tenant.items("servicebindings")
        if binding["spec"]["serviceRef"]["name"] == name
    ]
    assert len(bindings) == 1


def test_a_name_taken_behind_the_mirrors_back_is_refused(console, create_service, name):
    create_service(name, placement=manifests.UNPLACEABLE)
    assert "already has a service named" in create(console, name)().text


@pytest.mark.long
def test_a_name_used_again_gets_a_working_credential(console, tenant, name):
    create(console, name)()
    first = tenant.secret(f"{name}-owner")
    tenant.destroy(manifests.service(name))
    tenant.until(
        tenant.named("servicebinding", f"{name}-owner"),
        lambda stored: "secretRef" not in stored["status"],
    )
    console.catch_up()
    create(console, name)()
    second = tenant.secret(f"{name}-owner")
    assert second["password"] != first["password"]
    assert psql(second, "SELECT 1") == "1"


def test_a_backup_form_sent_twice_at_once_makes_one_operation(ledger, console, tenant):
    form = {
        "service_uid": ledger["metadata"]["uid"],
        "request_key": uuid4().hex,
        "reason": uuid4().hex,
    }
    clients = [console.client("tenant") for _ in range(2)]
    responses = run_concurrently(
        *(lambda c=c: c.post(page(ledger, "operations/new/Backup"), form) for c in clients)
    )
    assert [response.status_code for response in responses] == [302, 302]
    [created] = [
        operation
        for operation in tenant.items("serviceoperations")
        if form["reason"] in str(operation["metadata"])
    ]
    tenant.until_phase(created, "Succeeded")


@pytest.mark.parametrize(
    ("values", "errors"),
    [
        (
            {"param_instances": 6},
            {
                "param_instances": [
                    "6 members is outside this plan. Choose between 2 members and 5 members."
                ]
            },
        ),
        (
            {"param_instances": 3},
            {"param_instances": ["The service already has 3 members. Choose another number."]},
        ),
        ({"reason": " \r\n"}, {"reason": ["Tell the provider why you need this."]}),
        (
            {"service_uid": "old"},
            {"__all__": ["ledger was deleted, and another has taken its name."]},
        ),
    ],
)
def test_a_scale_that_cannot_run_stays_in_the_form(ledger, console, values, errors):
    form = {
        "service_uid": ledger["metadata"]["uid"],
        "request_key": uuid4().hex,
        "param_instances": 4,
        "reason": "Growth.",
    }
    response = console.client("tenant").post(page(ledger, "operations/new/Scale"), form | values)
    assert (response.status_code, response.context["form"].errors) == (422, errors)


def test_a_tenant_withdraws_a_waiting_request(waiting, console, tenant):
    metadata = (request := waiting())["metadata"]
    console.catch_up()
    console.client("tenant").post(
        f"{SHOP}/operations/{metadata['name']}/cancel/", {"uid": metadata["uid"]}
    )
    assert not Operation.objects.get(uid=metadata["uid"]).awaits_decision
    tenant.until_phase(request, "Cancelled")


def test_the_api_server_refuses_what_the_console_wrongly_allows(ledger, console):
    console.users["viewer"].memberships.update(role="admin")
    response = console.client("viewer").post(
        page(ledger, "credential/reveal"), {"binding": "ledger-owner"}
    )
    assert response.status_code == 422
    assert "forbidden" in response.text


def test_a_reveal_is_audited_without_the_password(ledger, console, tenant):
    password = tenant.secret("ledger-owner")["password"]
    response = console.client("tenant").post(
        page(ledger, "credential/reveal"), {"binding": "ledger-owner"}
    )
    assert password in response.text
    assert "no-store" in response["Cache-Control"]
    assert AuditEvent.objects.get(action="credential.reveal").detail == {"binding": "ledger-owner"}


def test_deleting_needs_the_name_and_the_very_service_that_was_seen(
    console, tenant, idle, create_service
):
    client, name = console.client("tenant"), idle["metadata"]["name"]
    assert (
        f"Type {name} to confirm."
        in client.post(page(idle, "delete"), delete_form(idle, confirmation="yes")).text
    )
    tenant.destroy(idle)
    namesake = create_service(name, placement=manifests.UNPLACEABLE)
    console.catch_up()
    assert (
        "another has taken its name"
        in client.post(page(idle, "delete"), delete_form(idle, confirmation=name)).text
    )
    assert tenant.find(namesake)
    client.post(page(idle, "delete"), delete_form(namesake, confirmation=name))
    assert tenant.find(namesake) is None
    assert not Service.objects.filter(name=name).exists()


def test_only_deleting_everything_confirms_it(console, tenant, create_service):
    service = create_service(deletionPolicy="Delete")
    tenant.until_reason(service, "Placed", "Placed")
    console.catch_up()
    form = delete_form(
        service, confirmation=service["metadata"]["name"], deletion_policy="SnapshotAndDelete"
    )
    console.client("tenant").post(page(service, "delete"), form)
    stored = Service.objects.get(uid=service["metadata"]["uid"]).resource
    assert (stored.deleting, stored.annotation(manifests.CONFIRM_DELETE)) == (True, "")


def test_fix_and_recreate_replaces_a_refused_service_and_never_a_placed_one(
    console, tenant, ledger, name
):
    refused = tenant.until_phase(
        tenant.create(manifests.service(name, storage={"size": "900Gi"})), "Rejected"
    )
    console.catch_up()

    def recreate(service):
        metadata = service["metadata"]
        return console.client("tenant").post(
            f"{SHOP}/create/?step=3", {"name": metadata["name"], "replaces": metadata["uid"]}
        )

    assert "already has a service named ledger" in recreate(ledger).text
    assert recreate(refused).status_code == 302
    assert (
        tenant.until_reason(refused, "Placed", "Placed")["metadata"]["uid"]
        != refused["metadata"]["uid"]
    )
