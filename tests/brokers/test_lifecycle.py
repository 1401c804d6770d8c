"""The lifecycle of brokered services, with kubectl, the real controller and a real broker."""

import json

import pytest

from tests.brokers.registration import (
    ABANDON,
    DEPROVISION,
    create_binding,
    current_reason,
    message,
    originating_identity,
)
from tests.helpers import manifests
from tests.helpers.kubectl import object_args
from tests.helpers.waiting import eventually

REQUESTED_BY = "chandlery.internal/requested-by"


def edit_and_wait(tenant, service, reason="Ready", **spec):
    tenant.patch(service, {"spec": spec})
    return tenant.until(service, lambda stored: current_reason(stored, "Ready") == reason)


def ask_to_delete(tenant, service):
    tenant.annotate(service, {DEPROVISION: service["metadata"]["name"]})


@pytest.mark.parametrize("plan", ["small", "large"], ids=["at once", "polled"])
def test_a_service_is_made_changed_bound_and_removed(tenant, relay, plan):
    broker, routes = relay.broker, [{"to": "a", "tags": [{"k": 1}]}]
    manifest = relay.service(
        plan,
        annotations={REQUESTED_BY: tenant.subject},
        parameters={"region": "eu", "routes": routes},
    )
    service = tenant.until_phase(tenant.create(manifest), "Ready")
    instance, [put] = relay.instance(service), broker.requests("PUT")
    assert instance.parameters == {"region": "eu", "routes": routes}
    assert instance.context["instance_name"] == manifest["metadata"]["name"]
    assert (put.headers["X-Broker-Api-Version"], originating_identity(put)) == (
        "2.17",
        ("kubernetes", tenant.subject),
    )
    assert service["status"]["brokered"]["dashboardUrl"].startswith("https://queue.example/")

    edit_and_wait(tenant, service, parameters={"retention": 30})
    assert instance.parameters["retention"] == 30
    assert [request.body["parameters"] for request in broker.requests("PATCH")] == [
        {"retention": 30}
    ]

    transforms = [
        {"addKey": {"key": "HOST", "jsonPathExpression": "{.primary.host}"}},
        {"renameKey": {"from": "password", "to": "PASSWORD"}},
    ]
    binding, secret = create_binding(
        tenant, service, parameters={"access": "read"}, secretTransforms=transforms
    )
    [credentials] = instance.bindings.values()
    assert (secret["HOST"], secret["PASSWORD"]) == ("queue.example", credentials["password"])
    assert (json.loads(secret["primary"]), secret["access"]) == (credentials["primary"], "read")
    assert secret["type"] == relay.offering

    other, _ = create_binding(tenant, service)
    tenant("delete", *object_args(other))
    assert list(instance.bindings.values()) == [credentials]

    ask_to_delete(tenant, service)
    tenant.until_gone(service)
    assert broker.instances == {}
    assert tenant.named("secret", binding["metadata"]["name"]) is None
    tenant("delete", *object_args(binding))


def test_edits_that_the_schema_or_the_broker_refuses_leave_it_running(tenant, relay):
    service = tenant.until_phase(tenant.create(relay.service()), "Ready")
    instance = relay.instance(service)
    stored = edit_and_wait(tenant, service, "ParameterSchemaRejected", parameters={"region": "us"})
    assert "region" in message(stored)
    assert relay.broker.requests("PATCH") == []

    stored = edit_and_wait(
        tenant, service, "BrokerRefused", parameters={"region": "eu", "retention": 13}
    )
    assert (stored["status"]["phase"], instance.parameters) == ("Ready", {"region": "eu"})
    assert "Thirteen days is unlucky." in message(stored)

    stored = edit_and_wait(
        tenant, service, parameters={"retention": None}, planRef={"name": "large"}
    )
    move = relay.broker.requests("PATCH")[-1].body
    assert (instance.plan_id, move["previous_values"]["plan_id"]) == ("large-id", "small-id")
    assert relay.broker.requests("GET", "last_operation")[-1].query["plan_id"] == "small-id"
    assert stored["status"]["brokered"]["terms"]["plan"]["externalName"] == "large"

    backup = tenant.create(manifests.operation(stored, "Backup"))
    assert tenant.until_phase(backup, "Rejected")["status"]["reason"] == "OperationNotSupported"


def test_a_broker_that_refuses_a_deletion_leaves_the_service_alive(tenant, provider, relay):
    service = tenant.until_phase(tenant.create(relay.service(deletionProtection=True)), "Ready")
    binding, first = create_binding(tenant, service)
    deprovision = (
        "annotate",
        *object_args(service),
        f"{DEPROVISION}={service['metadata']['name']}",
    )
    assert "protected" in tenant.refused(*deprovision)
    assert "being deleted" in provider.refused("annotate", *object_args(service), f"{ABANDON}=true")
    tenant.patch(service, {"spec": {"deletionProtection": False}})

    relay.broker.refusal = "It still holds 12 messages."
    tenant(*deprovision)
    stored = tenant.until(
        service, lambda s: message(s, "DeletionRefused") and s["status"]["phase"] == "Ready"
    )
    assert message(stored, "DeletionRefused") == "It still holds 12 messages."
    assert not {"deletionTimestamp"} & stored["metadata"].keys()
    assert DEPROVISION not in stored["metadata"].get("annotations", {})
    # The protocol revokes credentials first, so the same Secret gets new ones.
    tenant.until(binding, lambda stored: stored["status"].get("credentialVersion") == 2)
    [credentials] = relay.instance(stored).bindings.values()
    assert tenant.secret(binding["metadata"]["name"])["password"] == credentials["password"]
    assert credentials["password"] != first["password"]

    tenant("delete", *object_args(service), "--wait=false")
    tenant.until_reason(service, "Ready", "DeletionConfirmationNeeded")
    assert len(relay.broker.requests("DELETE", "instances/[^/]+$")) == 1
    tenant.annotate(service, {manifests.CONFIRM_DELETE: service["metadata"]["name"]})
    assert "12 messages" in message(tenant.until_reason(service, "Ready", "DeletionBlocked"))
    assert "may not set" in tenant.refused("annotate", *object_args(service), f"{ABANDON}=true")
    assert "to true" in provider.refused("annotate", *object_args(service), f"{ABANDON}=false")
    provider.annotate(service, {ABANDON: "true"})
    tenant.until_gone(service)
    assert len(relay.broker.instances) == 1
    tenant("delete", *object_args(binding))


def test_orphans_of_failed_requests_are_removed(tenant, relay):
    broker = relay.broker
    broker.intercept("PUT", "instances/[^/]+$", lambda _: ("<html>", 502))
    broker.intercept("DELETE", "instances/[^/]+$", lambda _: ({}, 500))
    service = tenant.until_phase(tenant.create(relay.service()), "Ready")
    first, second = (request.path for request in broker.requests("PUT"))
    assert (
        [request.path for request in broker.requests("DELETE")]
        == [first, first]
        != [second, second]
    )
    assert list(broker.instances) == [service["status"]["brokered"]["id"]]

    broker.intercept("PUT", "bindings", lambda _: ({"credentials": "not an object"}, 201))
    binding, secret = create_binding(tenant, service)
    [credentials] = relay.instance(service).bindings.values()
    assert secret["password"] == credentials["password"]
    tenant("delete", *object_args(binding))

    broker.failure = "The region is full."
    failing = tenant.create(relay.service("large"))
    stored = tenant.until_reason(failing, "Ready", "BrokerFailed")
    assert (stored["status"]["phase"], message(stored)) == ("Failed", "The region is full.")
    assert len(broker.instances) == 1
    binding = tenant.create(manifests.binding(failing, "default"))
    unavailable = tenant.until_reason(binding, "Ready", "CredentialUnavailable")
    assert message(unavailable) == "The service could not be made. The region is full."
    edit_and_wait(tenant, failing, parameters={"region": "us"})
    tenant.until_reason(binding, "Ready", "CredentialDelivered")
    tenant("delete", *object_args(binding))
    assert len(broker.instances) == 2


def test_plans_are_tracked_by_id_across_catalog_changes(tenant, provider, admin, relay):
    broker, (small, large) = relay.broker, relay.broker.offerings[0].plans
    service = tenant.until_phase(tenant.create(relay.service()), "Ready")
    names = {key: plan["metadata"]["name"] for key, plan in relay.plans().items()}

    small.name, large.name, small.maintenance_info = "large", "huge", {"version": "1.1.0"}
    relay.relist()
    assert {key: plan["metadata"]["name"] for key, plan in relay.plans().items()} == {
        "large": names["small"],
        "huge": names["large"],
    }
    stored = edit_and_wait(tenant, service, engineVersion="1.1.0")
    assert broker.requests("PATCH")[-1].body["maintenance_info"] == {"version": "1.1.0"}
    assert relay.instance(stored).plan_id == "small-id"
    assert stored["status"]["brokered"]["terms"]["plan"]["externalName"] == "large"

    broker.intercept("GET", "catalog", lambda _: {"services": [{"id": "x"}]}, times=100)
    assert "services.0.name" in message(relay.relist("InvalidCatalog"))
    assert len(relay.plans()) == 2
    broker.reset()

    broker.unlisted.add(small.id)
    relay.relist()
    late = tenant.until_phase(tenant.create(relay.service("large")), "Rejected")
    assert "takes no new services" in message(late)
    edit_and_wait(tenant, service, parameters={"retention": 5})
    assert "runs 1 service" in provider.refused("delete", "-f", "-", body=relay.manifest)
    admin.destroy(service)
    eventually(lambda: list(relay.plans()) == ["huge"])

    # On its schedule.
    broker.unlisted.clear()
    due = {"status": {"nextListAt": "2020-01-01T00:00:00Z"}}
    admin(
        "patch",
        *object_args(relay.manifest),
        "--subresource=status",
        "--type=merge",
        "-p",
        json.dumps(due),
    )
    provider.annotate(relay.manifest, {"note": "wakes the controller, and changes no spec"})
    tenant.until_phase(late, "Ready")


def test_a_preset_fills_in_parameters_once(tenant, provider, relay):
    name = manifests.unique("archive")
    preset = {
        "apiVersion": "chandlery.internal/v1alpha1",
        "kind": "BrokerPreset",
        "metadata": {"name": name},
        "spec": {
            "planRef": {"name": relay.plans()["small"]["metadata"]["name"]},
            "parameters": {"region": "us", "retention": 90},
        },
    }
    assert "forbidden" in tenant.refused("create", "-f", "-", body=preset)
    provider.create(preset)
    service = tenant.create(relay.service(name, parameters={"retention": 60}))
    instance = relay.instance(tenant.until_phase(service, "Ready"))
    assert instance.parameters == {"region": "us", "retention": 60}
    provider("delete", "-f", "-", body=preset)
    edit_and_wait(tenant, service, parameters={"retention": 61})
    assert instance.parameters == {"region": "us", "retention": 61}
