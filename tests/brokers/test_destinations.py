"""Credentials go only where they were given for. Each broker is the test's own, on loopback."""

import pytest

from chandlery.adapters.kube.builtin import SECRET
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import ForbiddenError
from chandlery.contract.kinds import ClusterServiceBroker
from chandlery.contract.rules.brokers.destinations import (
    broker_destination_digest,
    initial_destinations,
)
from tests.brokers.market import OWN_BROKERS, current, message
from tests.helpers import catalog, manifests
from tests.helpers.broker import FOR_PROVIDERS, Broker, manifests_of, offering
from tests.helpers.kubectl import at, merging

REFUSED = "CredentialsNotGiven"


@pytest.fixture
def elsewhere():
    with Broker(FOR_PROVIDERS) as broker:
        broker.offerings = [offering(manifests.unique("queue"))]
        yield broker


def until(by, manifest, reason):
    return by.until(manifest, lambda stored: current(stored, "Ready") == reason)


def test_a_secret_follows_no_edit_until_it_is_given_anew(market, elsewhere, provider, tenant):
    secret, _ = manifests_of(market.broker, market.name)
    assert "Give them anew" in message(market.relist(REFUSED, url=elsewhere.url))
    service = tenant.until(tenant.create(market.service()), lambda s: "anew" in message(s))
    market.relist(url=market.broker.url)
    tenant.until_phase(service, "Ready")

    # Nor by way of a Secret of the provider's own.
    own, other = manifests_of(elsewhere, manifests.unique("own"), password="unknown")
    provider.create(own)
    market.relist("BrokerUnavailable", url=elsewhere.url, authInfo=other["spec"]["authInfo"])
    elsewhere.seen.clear()
    market.relist(REFUSED, authInfo=market.manifest["spec"]["authInfo"])
    assert elsewhere.seen == []

    provider("delete", "--wait=false", "-f", "-", body=secret)
    provider.create(secret)
    market.relist()
    assert elsewhere.seen != []
    provider("delete", "--wait=false", "-f", "-", body=secret)
    provider.patch(market.manifest, {"spec": {"url": market.broker.url}})
    provider.create(secret)
    market.relist()


def test_a_secret_follows_no_second_broker_nor_one_that_is_made_again(market, elsewhere, provider):
    moved = market.manifest | {"spec": market.manifest["spec"] | {"url": elsewhere.url}}
    second = provider.create(moved | {"metadata": {"name": manifests.unique("second")}})
    until(provider, second, REFUSED)

    # New credentials are for the broker that works, and not for one that lies in wait.
    secret, _ = manifests_of(market.broker, market.name)
    cluster = Cluster(provider.command[2])
    cluster.delete(SECRET, secret["metadata"]["name"], "chandlery-brokers")
    provider.create(secret)
    market.relist()
    provider.patch(second, {"spec": {"relistRequests": 1}})
    until(provider, second, REFUSED)

    for each in (second, market.manifest):
        provider("delete", "clusterservicebroker", each["metadata"]["name"])
    until(provider, provider.create(moved), REFUSED)
    assert elsewhere.seen == []


def test_a_secret_that_names_its_url_is_not_for_whoever_comes_first(elsewhere, provider):
    secret, manifest = manifests_of(elsewhere, manifests.unique("first"))
    secret["stringData"]["brokerURL"] = "https://broker.example"
    provider.create(secret)
    until(provider, provider.create(manifest), REFUSED)
    provider("delete", "-f", "-", body=manifest)
    assert elsewhere.seen == []


def test_a_broker_whose_secret_was_never_bound_keeps_it(market, elsewhere, admin):
    """As format version 1 left it."""
    secret, _ = manifests_of(market.broker, market.name)
    admin.patch(secret, {"metadata": {"annotations": None}})
    market.relist()
    market.relist(REFUSED, url=elsewhere.url)
    assert elsewhere.seen == []


def test_a_provider_can_neither_forge_the_note_nor_read_a_secret_by_deleting_it(market, provider):
    secret, _ = manifests_of(market.broker, manifests.unique("forged"))
    secret["metadata"]["annotations"] = {"chandlery.internal/sent-to": "anywhere"}
    assert "belong to the controller" in provider.refused("create", "-f", "-", body=secret)
    path = f"/api/v1/namespaces/chandlery-brokers/secrets/{market.name}-login"
    cluster, trial = Cluster(provider.command[2]), {"dryRun": ["All"]}
    assert "data" not in cluster.request("DELETE", path, trial)
    for options in (
        {"propagationPolicy": "Foreground"},
        {"propagationPolicy": "Orphan"},
        {"orphanDependents": True},
    ):
        with pytest.raises(ForbiddenError, match="cascade=background"):
            cluster.request("DELETE", path, trial | options)


def test_in_a_project_only_who_reads_a_secret_chooses_where_it_goes(project, admin, elsewhere):
    admin("annotate", "namespace", project, f"{OWN_BROKERS}=true")
    kinds = "--resource=servicebrokers,tenantregistries"
    admin("create", "role", "editor", "-n", project, "--verb=get,create,patch", kinds)
    admin("create", "rolebinding", "editor", "-n", project, "--role=editor", "--user=editor")
    _, broker = manifests_of(elsewhere, "relay", project)
    table = {"host": FOR_PROVIDERS, "username": "reader", "database": "saas", "table": "customers"}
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
        (broker, {"relistRequests": 1}, {"url": f"{elsewhere.url}/other"}),
        (registry, {"source": {"syncInterval": "1h"}}, {"source": {"mysql": {"tls": "Disabled"}}}),
    ):
        patch = ("patch", "--as=editor", *at(manifest))
        refusals = [admin.refused("create", "--as=editor", "-f", "-", body=manifest)]
        admin.create(manifest)
        admin(*patch, *merging({"spec": harmless}))
        refusals.append(admin.refused(*patch, *merging({"spec": redirecting})))
        assert ["can choose where it is sent" in each for each in refusals] == [True, True]


def broker(host, reason=None):
    spec = {"url": f"https://{host}", "authInfo": {"basic": {"secretRef": {"name": "login"}}}}
    manifest = {"apiVersion": "chandlery.internal/v1alpha1", "kind": "ClusterServiceBroker"}
    manifest |= {"metadata": {"name": host}, "spec": spec}
    made = ClusterServiceBroker.parse(catalog.stored(manifest))
    if reason:
        made.status.set_condition("Ready", reason == "Listed", reason, "", made.metadata.generation)
    return made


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
def test_where_credentials_go_that_are_not_bound_yet(reasons, recent, bound):
    brokers = [broker(host, reason) for host, reason in reasons.items()]
    expected = {broker_destination_digest(broker(host)) for host in bound}
    assert initial_destinations(brokers, recent=recent) == expected
