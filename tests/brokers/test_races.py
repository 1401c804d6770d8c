"""Broker responses and deletions that race with other work."""

from itertools import count

import pytest
from openbrokerapi import errors
from openbrokerapi import service_broker as osb

from tests.brokers.registration import DEPROVISION, create_binding, message
from tests.brokers.test_lifecycle import ask_to_delete, edit_and_wait
from tests.helpers import manifests
from tests.helpers.kubectl import object_args
from tests.helpers.waiting import eventually

pytestmark = pytest.mark.long


def test_a_binding_is_kept_though_its_refusal_comes_after_anothers(tenant, relay):
    broker, responses = relay.broker, count()
    service = tenant.until_phase(tenant.create(relay.service()), "Ready")
    bindings = [create_binding(tenant, service)[0] for _ in range(2)]

    def refuse(_):
        if next(responses):
            broker.released.wait()
        return {"description": "It is in use."}, 422

    broker.unbind = lambda *_, **__: osb.UnbindSpec(False)
    broker.intercept("DELETE", "bindings", refuse, times=100)
    try:
        ask_to_delete(tenant, service)
        tenant.until(
            service,
            lambda stored: (
                message(stored, "DeletionRefused") == "It is in use."
                and DEPROVISION not in stored["metadata"].get("annotations", {})
            ),
        )
        broker.released.set()
        for binding in bindings:
            stored = tenant.until_reason(binding, "Ready", "CredentialDelivered")
            assert stored["status"]["credentialVersion"] == 1
        assert len(broker.requests("DELETE")) == 2
    finally:
        del broker.unbind
        broker.reset()
    for binding in bindings:
        tenant("delete", *object_args(binding))


def test_a_deleted_binding_that_the_broker_keeps_leaves_its_service_alive(tenant, relay):
    broker, unbind = relay.broker, relay.broker.unbind
    service = tenant.until_phase(tenant.create(relay.service()), "Ready")
    (stuck, _), (other, _) = create_binding(tenant, service), create_binding(tenant, service)

    def unbind_the_other(instance_id, binding_id, *rest, **more):
        if binding_id == stuck["status"]["brokered"]["id"]:
            raise errors.ErrBadRequest("It is in use.")
        return unbind(instance_id, binding_id, *rest, **more)

    broker.unbind = unbind_the_other
    tenant("delete", *object_args(stuck), "--wait=false")
    ask_to_delete(tenant, service)
    tenant.until(
        service,
        lambda s: (
            message(s, "DeletionRefused") == "It is in use." and s["status"]["phase"] == "Ready"
        ),
    )
    tenant.until_reason(other, "Ready", "CredentialDelivered")
    del broker.unbind
    tenant.until_gone(stuck)
    ask_to_delete(tenant, service)
    tenant.until_gone(service)
    tenant("delete", *object_args(other))


def test_a_binding_that_the_broker_never_accepted_does_not_block_deletion(tenant, relay):
    def busy(*_, **__):
        raise errors.ErrConcurrentInstanceAccess

    relay.broker.bind = busy
    service = tenant.until_phase(tenant.create(relay.service()), "Ready")
    binding = tenant.create(manifests.binding(service, "default"))
    tenant.until_reason(binding, "Ready", "BrokerUnavailable")
    ask_to_delete(tenant, service)
    tenant.until_gone(service)
    assert relay.broker.instances == {}
    tenant("delete", *object_args(binding))


def test_a_service_that_waits_for_confirmation_goes_with_its_project(admin, project, relay):
    service = admin.until_phase(admin.create(relay.service(namespace=project)), "Ready")
    admin("delete", *object_args(service), "--wait=false")
    admin.until_reason(service, "Ready", "DeletionConfirmationNeeded")
    admin("delete", "namespace", project, "--wait=false")
    admin.until_gone(service)
    assert relay.broker.instances == {}


def test_a_maintenance_info_conflict_relists_the_catalog(tenant, relay):
    broker = relay.broker
    broker.offerings[0].plans[0].maintenance_info = {"version": "1.1.0"}
    broker.intercept("PUT", "instances", lambda _: ({"error": "MaintenanceInfoConflict"}, 422))
    service = tenant.until_reason(tenant.create(relay.service()), "Ready", "BrokerRefused")
    eventually(lambda: relay.plans()["small"]["spec"]["maintenanceVersion"] == "1.1.0")
    edit_and_wait(tenant, service, retry="once")
    assert broker.requests("PUT")[-1].body["maintenance_info"] == {"version": "1.1.0"}
