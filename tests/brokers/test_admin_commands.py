"""Administers brokers through the console, with the real API server, controller and a broker."""

import json
from contextlib import suppress

import pytest
from playwright.sync_api import expect

from chandlery.adapters.addresses import parse_networks
from chandlery.adapters.kube.builtin import SECRET, secret_values
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import ForbiddenError, NotFoundError
from chandlery.contract.kinds import BrokerPreset, ClusterServiceBroker, ServiceBroker
from chandlery.contract.names import BROKERS_NAMESPACE, MAX_PROJECT_BROKERS, derived_name
from chandlery.core.audit.models import AuditEvent
from chandlery.core.mirror.models import ClusterBroker, Preset, ProjectBroker
from console.support.audit_labels import describe_event
from tests.helpers import broker as fake_broker
from tests.helpers import manifests
from tests.helpers.broker import PASSWORD, USERNAME, manifests_of
from tests.helpers.people import Person
from tests.helpers.waiting import eventually

LOGIN = {"method": "basic", "username": USERNAME, "password": PASSWORD}


@pytest.fixture
def cluster(stack):
    return Cluster(stack.home / "admin.kubeconfig")


@pytest.fixture
def name(cluster):
    """A name for the test's broker, offering and preset, which are deleted afterwards."""
    yield (chosen := manifests.unique("post"))
    for api, namespace in (
        (BrokerPreset.API, ""),
        (ClusterServiceBroker.API, ""),
        (SECRET, BROKERS_NAMESPACE),
    ):
        for stored in cluster.items(api, namespace):
            if chosen in stored["metadata"]["name"]:
                # One that the test removed may be on its way out.
                with suppress(NotFoundError):
                    cluster.delete(api, stored["metadata"]["name"], namespace)


@pytest.fixture
def queues(name, settings):
    """A broker at an address that providers and projects may both reach."""
    settings.ALLOWED_NETWORKS = parse_networks([fake_broker.PROJECT_HOST])
    with fake_broker.Broker(fake_broker.PROJECT_HOST) as running:
        running.offerings = [fake_broker.offering(name)]
        yield running


@pytest.fixture
def provider_user(console, tmp_path):
    return Person(console.users["provider"], tmp_path)


@pytest.fixture
def logins(cluster, name):
    """Returns a function that reads the Secrets named after the test's broker."""

    def read(namespace=BROKERS_NAMESPACE):
        secrets = cluster.items(SECRET, namespace)
        return [secret_values(secret) for secret in secrets if name in secret["metadata"]["name"]]

    return read


def open_form(person, route, *arguments):
    """Loads a form, and returns a function that submits it with the given changes."""
    form = person.get(f"brokers:{route}", *arguments).context["form"]
    initial = {field.name: field.value() for field in form if field.value() is not None}
    return lambda **typed: person.post(f"brokers:{route}", *arguments, **initial | typed)


def errors(response):
    assert response.status_code == 422
    return {
        field: " ".join(messages) for field, messages in response.context["form"].errors.items()
    }


def assert_saved(response):
    assert response.status_code == 302, errors(response)


def reason_becomes(cluster, reason, name, namespace=""):
    kind = ServiceBroker if namespace else ClusterServiceBroker

    def reported():
        broker = kind.parse(cluster.get(kind.API, name, namespace))
        assert not broker.catalog_pending
        assert broker.status.condition("Ready").reason == reason, broker.status
        return broker

    return eventually(reported)


def history(prefix):
    rows = AuditEvent.objects.filter(action__startswith=prefix, outcome="done").order_by("id")
    return [describe_event(row).title for row in rows if "repeated" not in row.detail]


def test_a_providers_broker_from_registering_to_removal(
    provider_user, queues, name, cluster, logins
):
    register = open_form(provider_user, "new")
    for _ in range(2):
        assert_saved(register(name=name.upper(), url=f"{queues.url}/v2/", **LOGIN))
    another = open_form(provider_user, "new")(name=name, url=queues.url, **LOGIN)
    assert "already a broker" in errors(another)["name"]
    assert logins() == [{"username": USERNAME, "password": PASSWORD, "brokerURL": queues.url}]
    assert ClusterBroker.objects.get(name=name).resource.spec.url == queues.url
    assert reason_becomes(cluster, "Listed", name).status.plans == 2

    edit = open_form(provider_user, "edit", name)
    queues.offerings[0].plans.append(fake_broker.plan("tiny"))
    assert_saved(provider_user.post("brokers:relist", name))
    assert reason_becomes(cluster, "Listed", name).status.plans == 3
    assert_saved(edit(free_only="true", relist="request"))
    status = reason_becomes(cluster, "Listed", name).status
    assert (status.plans, status.next_list_at) == (2, None)

    assert_saved(open_form(provider_user, "edit", name)(method="bearer", token="t0ken"))
    assert logins() == [{"token": "t0ken", "brokerURL": queues.url}]
    remove = open_form(provider_user, "remove", name)
    assert errors(remove(confirmation="yes")) == {"confirmation": f"Type {name} to confirm."}
    recorded = json.dumps(
        [*AuditEvent.objects.values("detail"), *ClusterBroker.objects.values("manifest")]
    )
    assert [value for value in (USERNAME, PASSWORD, "t0ken") if value in recorded] == []
    for _ in range(2):
        assert_saved(remove(confirmation=name))
    assert logins() == []
    eventually(lambda: cluster.find(ClusterServiceBroker.API, name) is None)
    assert history("broker.") == [
        "Registered a broker",
        "Asked for a broker's catalog to be read",
        *["Edited a broker"] * 2,
        "Removed a broker",
    ]


def test_an_edit_keeps_changes_made_with_kubectl(
    console, provider_user, queues, name, cluster, logins
):
    for manifest in manifests_of(queues, name):
        cluster.create(manifest)
    console.catch_up()
    edit = open_form(provider_user, "edit", name)
    rules = {"catalogRestrictions": {"servicePlan": ["spec.externalID!=large-id"]}}
    cluster.patch(ClusterServiceBroker.API, name, "", {"spec": rules})

    # The mirror is behind, so it is the API server that tells.
    refused = edit(never_plans="gpu", method="bearer", token="t0ken")
    assert "Someone changed" in errors(refused)["__all__"]
    assert "Someone changed" in errors(edit(never_plans="gpu"))["__all__"]
    assert logins() == [{"username": USERNAME, "password": PASSWORD}]

    version = refused.context["form"]["seen"].value()
    assert_saved(edit(never_plans="gpu", method="bearer", token="t0ken", seen=version))
    stored = cluster.get(ClusterServiceBroker.API, name)["spec"]["catalogRestrictions"]
    assert stored["servicePlan"] == ["spec.externalName notin (gpu)", "spec.externalID!=large-id"]
    assert_saved(open_form(provider_user, "remove", name)(confirmation=name))
    assert logins() == [{"username": USERNAME, "password": PASSWORD}]


def test_a_preset_from_publishing_to_withdrawal(console, provider_user, queues, name, cluster):
    assert_saved(open_form(provider_user, "new")(name=name, url=queues.url, **LOGIN))
    reason_becomes(cluster, "Listed", name)
    console.catch_up()
    publish = open_form(provider_user, "new-preset", name, derived_name(name, "/small-id"))
    assert errors(publish(name="large", param_retention="91")).keys() == {"name", "param_retention"}
    for _ in range(2):
        assert_saved(publish(name=name, param_retention="30", param_ordered="true"))
    assert Preset.objects.get(name=name).resource.spec.parameters == {
        "retention": 30,
        "ordered": True,
    }

    edit = open_form(provider_user, "edit-preset", name)
    for _ in range(2):
        assert_saved(edit(display_name="In Europe", param_region='"eu"', param_retention=""))
    spec = cluster.get(BrokerPreset.API, name)["spec"]
    assert (spec["displayName"], spec["parameters"]) == (
        "In Europe",
        {"region": "eu", "ordered": True},
    )
    assert "Someone changed" in errors(edit(description="Too late"))["__all__"]

    assert_saved(open_form(provider_user, "remove", name)(confirmation=name))
    assert "Plan is gone" in provider_user.get("brokers:list").text
    assert_saved(open_form(provider_user, "withdraw-preset", name)())
    assert cluster.find(BrokerPreset.API, name) is None
    assert history("preset.") == ["Published a preset", "Edited a preset", "Withdrew a preset"]


def test_a_project_has_brokers_only_while_it_is_allowed(
    tenancy, provider_user, queues, name, cluster, logins
):
    place, project = (tenancy.slug, tenancy.namespace), tenancy.namespace

    def register(broker_name):
        return open_form(tenancy.admin, "project-new", project)(
            name=broker_name, url=queues.url, **LOGIN
        )

    def by_kubectl(who, broker_name):
        return cluster.impersonate(who.user.subject).create(
            manifests_of(queues, broker_name, project)[1]
        )

    assert "has not allowed" in errors(register(name))["__all__"]
    with pytest.raises(ForbiddenError, match="has not allowed"):
        by_kubectl(tenancy.admin, name)

    assert_saved(provider_user.post("brokers:allow", *place))
    # Admission reads namespaces from a cache.
    eventually(lambda: register(name).status_code == 302)
    assert logins(project) == [{"username": USERNAME, "password": PASSWORD}]
    assert ProjectBroker.objects.filter(namespace=project, name=name).exists()
    reason_becomes(cluster, "Listed", name, project)
    with pytest.raises(ForbiddenError, match="cannot create"):
        by_kubectl(tenancy.person("developer", "developer"), "theirs")
    as_provider = cluster.impersonate(provider_user.user.subject)
    with pytest.raises(ForbiddenError, match="cannot patch"):
        as_provider.patch(ServiceBroker.API, name, project, {"spec": {"relistRequests": 1}})
    with pytest.raises(ForbiddenError, match="cannot list"):
        as_provider.items(SECRET, project)

    for number in range(MAX_PROJECT_BROKERS - 1):
        by_kubectl(tenancy.admin, f"more-{number}")
    assert "at most 10 brokers" in errors(register(f"{name}-too"))["__all__"]

    assert_saved(provider_user.post("brokers:disallow", *place))
    assert "has not allowed" in errors(register(f"{name}-too"))["__all__"]
    reason_becomes(cluster, "BrokerNotAllowed", name, project)
    assert_saved(open_form(tenancy.admin, "project-remove", project, name)(confirmation=name))
    assert logins(project) == []
    assert history("project.")[-2:] == [
        "Allowed a project its own brokers",
        "Withdrew own brokers from a project",
    ]


def test_only_providers_write_the_shared_credentials_and_nobody_reads_them(
    console, queues, name, cluster
):
    secret, broker = manifests_of(queues, name)
    login = secret["metadata"]["name"]
    acting = {who: cluster.impersonate(user.subject) for who, user in console.users.items()}
    acting["provider"].create(secret)
    for who in ("tenant", "support"):
        with pytest.raises(ForbiddenError, match="Only providers"):
            acting[who].create(manifests_of(queues, f"{name}-too")[0])
        with pytest.raises(ForbiddenError, match="Only providers"):
            acting[who].delete(SECRET, login, BROKERS_NAMESPACE)
        with pytest.raises(ForbiddenError, match="cannot create"):
            acting[who].create(broker)
    for who in ("tenant", "support", "provider"):
        with pytest.raises(ForbiddenError, match="cannot get"):
            acting[who].get(SECRET, login, BROKERS_NAMESPACE)
    # A deletion answers with no more than the name.
    assert "data" not in acting["provider"].delete(SECRET, login, BROKERS_NAMESPACE)


@pytest.mark.long
def test_a_provider_registers_a_broker_publishes_a_preset_and_removes_both(stack, browser, name):
    page = browser.sign_in(stack, "provider")
    with fake_broker.Broker() as queues:
        queues.offerings = [fake_broker.offering(name)]
        page.get_by_role("link", name="Brokers", exact=True).click()
        page.get_by_role("link", name="Register broker").click()
        page.get_by_label("Name", exact=True).fill(name)
        page.get_by_label("URL").fill(f"{queues.url}/v2")
        page.get_by_label("Username", exact=True).fill(USERNAME)
        page.get_by_label("Password", exact=True).fill(PASSWORD)
        page.get_by_role("button", name="Register broker").click()
        expect(page.get_by_role("row", name="A large queue.")).to_contain_text("25.00 EUR monthly")

        page.get_by_role("link", name=f"New preset of {name} small").click()
        page.get_by_label("Name", exact=True).fill(f"{name}-eu")
        page.get_by_label("Region").select_option(label="eu")
        page.get_by_role("button", name="Publish preset").click()
        presets = page.get_by_role("region", name="Presets")
        expect(presets).to_contain_text("Sets region")

        page.get_by_role("link", name=f"Withdraw {name}-eu").click()
        page.get_by_role("button", name="Withdraw preset").click()
        expect(page.get_by_text(f"The preset {name}-eu is withdrawn.")).to_be_visible()
        expect(presets).to_have_count(0)
        page.get_by_role("link", name="Remove…").click()
        page.get_by_label(f"Type {name} to confirm").fill(name)
        page.get_by_role("button", name="Remove broker").click()
        expect(page.get_by_text(f"{name} is removed.")).to_be_visible()
        expect(page.get_by_role("link", name=name)).to_have_count(0)
