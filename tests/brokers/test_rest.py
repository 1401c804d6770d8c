import pytest

from chandlery.core.audit.models import AuditEvent
from tests.brokers.registration import originating_identity
from tests.helpers import manifests
from tests.helpers.rest import SHOP, ApiClient, status_and_reason
from tests.helpers.waiting import eventually


@pytest.mark.long
def test_a_brokered_service_is_retried_bound_moved_and_abandoned(console, tenant, relay):
    broker, name = relay.broker, manifests.unique("jobs")
    relay.made.append(manifests.service(name))
    console.catch_up()
    call, service_path = ApiClient.of(console, "tenant"), f"{SHOP}/services/{name}"

    def until(holds, path=service_path):
        return eventually(lambda: console.catch_up() or (holds(body := call.get(path)) and body))

    plan = call.get(f"{SHOP}/catalog/{relay.offering}:large")
    assert plan["parameters"]["properties"]["retention"]["maximum"] == 90
    assert plan["broker"]["price"] == "25.00 EUR monthly"
    order = {"name": name, "plan": plan["name"], "credential": False}
    assert status_and_reason(call("post", f"{SHOP}/services", order)) == (
        422,
        "ParameterSchemaRejected",
    )
    broker.failure = "The region is full."
    parameters = {"region": "eu", "routes": [{"password": "hunter2"}]}
    created = call("post", f"{SHOP}/services", order | {"parameters": parameters})
    assert created.status_code == 201, created.text
    until(lambda service: service["reason"] == "BrokerFailed")

    browser, page = console.client("tenant"), f"/p/acme-shop/services/{name}/"
    browser.post(f"{page}retry/", {"version": browser.get(page).context["overview"].version})
    assert until(lambda service: service["ready"])["plan"] == plan["name"]

    call("patch", service_path, {"parameters": {"retention": 13}})
    assert "unlucky" in until(lambda service: service["editRefusal"])["editRefusal"]
    assert (
        call("patch", service_path, {"parameters": {"retention": 14}}).json()["editRefusal"] is None
    )
    until(lambda service: service["ready"])

    binding = {"name": name, "parameters": {"access": "all"}}
    assert status_and_reason(call("post", f"{service_path}/bindings", binding)) == (
        422,
        "ParameterSchemaRejected",
    )
    call(
        "post",
        f"{service_path}/bindings",
        binding | {"parameters": {"access": "read", "token": "hunter2"}},
    )
    until(lambda body: body["delivered"], f"{service_path}/bindings/{name}")
    assert call("post", f"{service_path}/credential").json()["values"]["access"] == "read"
    assert call("delete", f"{service_path}/bindings/{name}").status_code == 202
    [instance] = broker.instances.values()
    eventually(lambda: instance.bindings == {})

    assert (
        status_and_reason(call("post", f"{service_path}/operations", {"type": "Backup"}))[0] == 422
    )
    assert status_and_reason(call("patch", service_path, {"plan": "other:small"})) == (
        422,
        "PlanNotEntitled",
    )
    assert call("patch", service_path, {"plan": f"{relay.offering}:small"}).status_code == 200
    until(lambda service: service["ready"] and service["plan"].endswith(":small"))

    broker.intercept("DELETE", "", lambda _: ("", 503), times=100)
    broker.refusal = "Never heard."
    assert call("delete", f"{service_path}?confirmation={name}").status_code == 202
    uid = until(lambda service: service["reason"] == "DeletionBlocked")["uid"]
    console.client("provider").post(f"{page}abandon/", {"uid": uid, "confirmation": name})
    tenant.until_gone(relay.made[-1])
    assert list(broker.instances.values()) == [instance]
    changes = [request for request in broker.received if request.method != "GET"]
    assert {originating_identity(request) for request in changes} == {
        ("kubernetes", tenant.subject)
    }
    recorded = str(list(AuditEvent.objects.values_list("detail", flat=True)))
    assert ("routes" in recorded, "hunter2" in recorded) == (True, False)
