"""Isolation: hung or unreachable brokers, projects' own brokers, and controller restarts."""

import pytest

from tests.brokers.registration import OWN_BROKERS, create_binding, message, registered
from tests.helpers import manifests
from tests.helpers.broker import PROVIDER_HOST, Broker, manifests_of
from tests.helpers.kubectl import object_args
from tests.helpers.waiting import eventually


@pytest.mark.long
def test_a_broker_that_hangs_holds_up_no_other(stack, tenant, provider, admin, relay):
    with registered(provider, admin) as slow:
        slow.broker.intercept("PUT", "", slow.broker.hang, times=4)
        # More than the controller has workers.
        stuck = [slow.service() for _ in range(7)]
        tenant("create", "-f", "-", body={"apiVersion": "v1", "kind": "List", "items": stuck})
        eventually(lambda: len(slow.broker.requests("PUT")) == 4)
        tenant.until_phase(tenant.create(relay.service()), "Ready")
        assert len(slow.broker.requests("PUT")) == 4

        # Its answers are lost with the controller, which asks again under the same IDs.
        stack.supervisor.signal("controller", "KILL")
        instance_ids = {
            tenant.until_phase(service, "Ready")["status"]["brokered"]["id"] for service in stuck
        }
        assert set(slow.broker.instances) == instance_ids
        assert slow.broker.requests("DELETE") == []


def test_a_projects_broker_is_private_and_deleted_with_the_project(admin, project, outsider, relay):
    with Broker(PROVIDER_HOST) as private:
        secret, manifest = manifests_of(private, "private", project)
        assert "has not allowed" in admin.refused("create", "-f", "-", body=manifest)
        admin("annotate", "namespace", project, f"{OWN_BROKERS}=true")
        admin.create(secret)
        stored = admin.until_reason(admin.create(manifest), "Ready", "BrokerUnavailable")
        assert "is a private address" in message(stored)
        assert private.received == []

    with registered(admin, admin, project) as own:
        # The same name and IDs as the provider's broker has.
        own.broker.offerings, own.offering = relay.broker.offerings, relay.offering
        own.relist()
        service = admin.until_phase(admin.create(own.service()), "Ready")
        assert (len(own.broker.instances), len(relay.broker.instances)) == (1, 0)
        create_binding(admin, service)
        assert "forbidden" in outsider.refused("get", "brokerplans", f"--namespace={project}")
        elsewhere = outsider.create(own.service(namespace="globex-web"))
        outsider.until_reason(elsewhere, "Accepted", "ClassNotVerified")

        admin("annotate", "namespace", project, f"{OWN_BROKERS}-")
        admin.until_reason(own.manifest, "Ready", "BrokerNotAllowed")
        admin.until_reason(admin.create(own.service()), "Accepted", "PlanNotEntitled")

        admin("delete", "namespace", project, "--wait=false")
        admin.until_gone(service)
        assert own.broker.instances == {}
        admin.until_gone(own.manifest)


def test_a_service_that_never_reached_its_broker_can_be_deleted(tenant, provider, relay):
    provider.patch(relay.manifest, {"spec": {"authInfo": {"basic": {"secretRef": {"name": "x"}}}}})
    provider.until_reason(relay.manifest, "Ready", "BrokerUnavailable")
    service = tenant.create(relay.service())
    stored = tenant.until_reason(service, "Ready", "BrokerUnavailable")
    assert "Secret x does not exist" in message(stored)
    tenant("delete", *object_args(service))
    assert [request for request in relay.broker.received if request.method != "GET"] == []


def test_brokered_services_count_against_the_organizations_limit(admin, project, relay):
    admin("annotate", "namespace", project, "chandlery.internal/service-limit=1")
    admin.until_phase(admin.create(relay.service(namespace=project)), "Ready")
    for manifest in (relay.service(namespace=project), manifests.service("db", namespace=project)):
        admin.until_reason(admin.create(manifest), "Accepted", "OrganizationQuotaExceeded")
