"""Credentials are sent only to the URL that they were given for. All brokers are on loopback."""

import pytest

from chandlery.adapters.kube.builtin import SECRET
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import ForbiddenError
from chandlery.contract.kinds import ClusterServiceBroker
from chandlery.contract.rules.brokers.destinations import (
    broker_destination_digest,
    initial_destinations,
)
from tests.brokers.registration import OWN_BROKERS, current_reason, message
from tests.helpers import catalog, manifests
from tests.helpers.broker import PROVIDER_HOST, Broker, manifests_of, offering
from tests.helpers.kubectl import merge_patch_args, object_args

REFUSED = "CredentialsNotGiven"


@pytest.fixture
def other_broker():
    with Broker(PROVIDER_HOST) as broker:
        broker.offerings = [offering(manifests.unique("queue"))]
        yield broker


def until(by, manifest, reason):
    return by.until(manifest, lambda stored: current_reason(stored, "Ready") == reason)


def test_a_secret_is_not_sent_to_a_new_url_until_it_is_recreated(
    relay, other_broker, provider, tenant
):
    secret, _ = manifests_of(relay.broker, relay.name)
    assert "Give them anew" in message(relay.relist(REFUSED, url=other_broker.url))
    service = tenant.until(tenant.create(relay.service()), lambda s: "anew" in message(s))
    relay.relist(url=relay.broker.url)
    tenant.until_phase(service, "Ready")

    # Nor by way of a Secret of the provider's own.
    own_secret, other = manifests_of(other_broker, manifests.unique("own"), password="unknown")
    provider.create(own_secret)
    relay.relist("BrokerUnavailable", url=other_broker.url, authInfo=other["spec"]["authInfo"])
    other_broker.received.clear()
    relay.relist(REFUSED, authInfo=relay.manifest["spec"]["authInfo"])
    assert other_broker.received == []

    provider("delete", "--wait=false", "-f", "-", body=secret)
    provider.create(secret)
    relay.relist()
    assert other_broker.received != []
    provider("delete", "--wait=false", "-f", "-", body=secret)
    provider.patch(relay.manifest, {"spec": {"url": relay.broker.url}})
    provider.create(secret)
    relay.relist()


def test_a_secret_is_not_sent_to_a_second_or_recreated_broker(relay, other_broker, provider):
    moved = relay.manifest | {"spec": relay.manifest["spec"] | {"url": other_broker.url}}
    second = provider.create(moved | {"metadata": {"name": manifests.unique("second")}})
    until(provider, second, REFUSED)

    # New credentials are for the broker that works, and not for one that lies in wait.
    secret, _ = manifests_of(relay.broker, relay.name)
    cluster = Cluster(provider.command[2])
    cluster.delete(SECRET, secret["metadata"]["name"], "chandlery-brokers")
    provider.create(secret)
    relay.relist()
    provider.patch(second, {"spec": {"relistRequests": 1}})
    until(provider, second, REFUSED)

    for manifest in (second, relay.manifest):
        provider("delete", "clusterservicebroker", manifest["metadata"]["name"])
    until(provider, provider.create(moved), REFUSED)
    assert other_broker.received == []


def test_a_secret_that_names_its_url_is_sent_to_no_other(other_broker, provider):
    secret, manifest = manifests_of(other_broker, manifests.unique("first"))
    secret["stringData"]["brokerURL"] = "https://broker.example"
    provider.create(secret)
    until(provider, provider.create(manifest), REFUSED)
    provider("delete", "-f", "-", body=manifest)
    assert other_broker.received == []


def test_a_broker_whose_secret_was_never_bound_keeps_it(relay, other_broker, admin):
    """Format version 1 stored Secrets without a destination."""
    secret, _ = manifests_of(relay.broker, relay.name)
    admin.patch(secret, {"metadata": {"annotations": None}})
    relay.relist()
    relay.relist(REFUSED, url=other_broker.url)
    assert other_broker.received == []


def test_a_provider_can_neither_forge_the_destination_nor_read_a_secret_by_deleting_it(
    relay, provider
):
    secret, _ = manifests_of(relay.broker, manifests.unique("forged"))
    secret["metadata"]["annotations"] = {"chandlery.internal/sent-to": "anywhere"}
    assert "belong to the controller" in provider.refused("create", "-f", "-", body=secret)
    path = f"/api/v1/namespaces/chandlery-brokers/secrets/{relay.name}-login"
    cluster, dry_run = Cluster(provider.command[2]), {"dryRun": ["All"]}
    assert "data" not in cluster.request("DELETE", path, dry_run)
    for options in (
        {"propagationPolicy": "Foreground"},
        {"propagationPolicy": "Orphan"},
        {"orphanDependents": True},
    ):
        with pytest.raises(ForbiddenError, match="cascade=background"):
            cluster.request("DELETE", path, dry_run | options)


def test_in_a_project_only_who_reads_a_secret_chooses_where_it_goes(project, admin, other_broker):
    admin("annotate", "namespace", project, f"{OWN_BROKERS}=true")
    kinds = "--resource=servicebrokers,tenantregistries"
    admin("create", "role", "editor", "-n", project, "--verb=get,create,patch", kinds)
    admin("create", "rolebinding", "editor", "-n", project, "--role=editor", "--user=editor")
    _, broker = manifests_of(other_broker, "relay", project)
    table = {"host": PROVIDER_HOST, "username": "reader", "database": "saas", "table": "customers"}
    table["passwordRef"] = {"name": "absent", "key": "password"}
    registry = {
        "apiVersion": "operator.kubernetes-tenants.org/v1",
        "kind": "TenantRegistry",
        "metadata": {"name": "crm", "namespace": project},
        "spec": {
            "source": {"type": "mysql", "mysql": table},
            "valueMappings": {"uid": "id", "hostOrUrl": "url", "activate": "active"},
        },
    }
    for manifest, harmless, redirecting in (
        (broker, {"relistRequests": 1}, {"url": f"{other_broker.url}/other"}),
        (registry, {"source": {"syncInterval": "1h"}}, {"source": {"mysql": {"tls": "Disabled"}}}),
    ):
        patch = ("patch", "--as=editor", *object_args(manifest))
        refusals = [admin.refused("create", "--as=editor", "-f", "-", body=manifest)]
        admin.create(manifest)
        admin(*patch, *merge_patch_args({"spec": harmless}))
        refusals.append(admin.refused(*patch, *merge_patch_args({"spec": redirecting})))
        assert ["can choose where it is sent" in refusal for refusal in refusals] == [True, True]


def broker(host, reason=None):
    spec = {"url": f"https://{host}", "authInfo": {"basic": {"secretRef": {"name": "login"}}}}
    manifest = {"apiVersion": "chandlery.internal/v1alpha1", "kind": "ClusterServiceBroker"}
    manifest |= {"metadata": {"name": host}, "spec": spec}
    resource = ClusterServiceBroker.parse(catalog.stored(manifest))
    if reason:
        resource.status.set_condition(
            "Ready", reason == "Listed", reason, "", resource.metadata.generation
        )
    return resource


@pytest.mark.parametrize(
    ("reasons", "recent", "bound"),
    [
        ({"a": None}, True, "a"),
        ({"a": None, "b": None}, True, ""),
        ({"a": "Listed", "b": "BrokerUnavailable"}, True, "a"),
        ({"a": "Listed", "b": "BrokerUnavailable", "c": None}, False, "ab"),
        ({"a": None}, False, ""),
        ({"a": REFUSED}, False, ""),
    ],
)
def test_the_initial_destinations_of_unbound_credentials(reasons, recent, bound):
    brokers = [broker(host, reason) for host, reason in reasons.items()]
    expected = {broker_destination_digest(broker(host)) for host in bound}
    assert initial_destinations(brokers, recent=recent) == expected
