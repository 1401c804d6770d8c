"""The pages' commands against the real API server, whose controller reads a real broker."""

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
from tests.helpers import broker as partner
from tests.helpers import manifests
from tests.helpers.broker import PASSWORD, USERNAME, manifests_of
from tests.helpers.people import Person
from tests.helpers.waiting import eventually

LOGIN = {"method": "basic", "username": USERNAME, "password": PASSWORD}


@pytest.fixture
def root(stack):
    return Cluster(stack.home / "admin.kubeconfig")


@pytest.fixture
def name(root):
    """Of the test's broker, offering and preset. The stack is shared, so they go afterwards."""
    yield (chosen := manifests.unique("post"))
    for api, namespace in (
        (BrokerPreset.API, ""),
        (ClusterServiceBroker.API, ""),
        (SECRET, BROKERS_NAMESPACE),
    ):
        for each in root.items(api, namespace):
            if chosen in each["metadata"]["name"]:
                # One that the test removed may be on its way out.
                with suppress(NotFoundError):
                    root.delete(api, each["metadata"]["name"], namespace)


@pytest.fixture
def queues(name, settings):
    """At an address that providers and projects may both reach."""
    settings.ALLOWED_NETWORKS = parse_networks([partner.FOR_PROJECTS])
    with partner.Broker(partner.FOR_PROJECTS) as running:
        running.offerings = [partner.offering(name)]
        yield running


@pytest.fixture
def operator(console, tmp_path):
    return Person(console.users["provider"], tmp_path)


@pytest.fixture
def logins(root, name):
    """The Secrets that bear the test's name."""

    def read(namespace=BROKERS_NAMESPACE):
        found = root.items(SECRET, namespace)
        return [secret_values(each) for each in found if name in each["metadata"]["name"]]

    return read


def opened(person, route, *arguments):
    """Loads a form. What it returns sends that, with these changes."""
    form = person.get(f"brokers:{route}", *arguments).context["form"]
    shown = {each.name: each.value() for each in form if each.value() is not None}
    return lambda **typed: person.post(f"brokers:{route}", *arguments, **shown | typed)


def errors(answer):
    assert answer.status_code == 422
    return {field: " ".join(each) for field, each in answer.context["form"].errors.items()}


def done(answer):
    assert answer.status_code == 302, errors(answer)


def reason_becomes(root, reason, name, namespace=""):
    kind = ServiceBroker if namespace else ClusterServiceBroker

    def reported():
        broker = kind.parse(root.get(kind.API, name, namespace))
        assert not broker.catalog_pending
        assert broker.status.condition("Ready").reason == reason, broker.status
        return broker

    return eventually(reported)


def history(prefix):
    rows = AuditEvent.objects.filter(action__startswith=prefix, outcome="done").order_by("id")
    return [describe_event(each).title for each in rows if "repeated" not in each.detail]


def test_a_providers_broker_from_registering_to_removal(operator, queues, name, root, logins):
    register = opened(operator, "new")
    for _ in range(2):
        done(register(name=name.upper(), url=f"{queues.url}/v2/", **LOGIN))
    another = opened(operator, "new")(name=name, url=queues.url, **LOGIN)
    assert "already a broker" in errors(another)["name"]
    assert logins() == [{"username": USERNAME, "password": PASSWORD, "brokerURL": queues.url}]
    assert ClusterBroker.objects.get(name=name).resource.spec.url == queues.url
    assert reason_becomes(root, "Listed", name).status.plans == 2

    edit = opened(operator, "edit", name)
    queues.offerings[0].plans.append(partner.plan("tiny"))
    done(operator.post("brokers:relist", name))
    assert reason_becomes(root, "Listed", name).status.plans == 3
    done(edit(free_only="true", relist="request"))
    status = reason_becomes(root, "Listed", name).status
    assert (status.plans, status.next_list_at) == (2, None)

    done(opened(operator, "edit", name)(method="bearer", token="t0ken"))
    assert logins() == [{"token": "t0ken", "brokerURL": queues.url}]
    remove = opened(operator, "remove", name)
    assert errors(remove(confirmation="yes")) == {"confirmation": f"Type {name} to confirm."}
    kept = json.dumps(
        [*AuditEvent.objects.values("detail"), *ClusterBroker.objects.values("manifest")]
    )
    assert [each for each in (USERNAME, PASSWORD, "t0ken") if each in kept] == []
    for _ in range(2):
        done(remove(confirmation=name))
    assert logins() == []
    eventually(lambda: root.find(ClusterServiceBroker.API, name) is None)
    assert history("broker.") == [
        "Registered a broker",
        "Asked for a broker's catalog to be read",
        *["Edited a broker"] * 2,
        "Removed a broker",
    ]


def test_what_kubectl_wrote_is_not_lost(console, operator, queues, name, root, logins):
    for each in manifests_of(queues, name):
        root.create(each)
    console.catch_up()
    edit = opened(operator, "edit", name)
    rules = {"catalogRestrictions": {"servicePlan": ["spec.externalID!=large-id"]}}
    root.patch(ClusterServiceBroker.API, name, "", {"spec": rules})

    # The mirror is behind, so it is the API server that tells.
    refused = edit(never_plans="gpu", method="bearer", token="t0ken")
    assert "Someone changed" in errors(refused)["__all__"]
    assert "Someone changed" in errors(edit(never_plans="gpu"))["__all__"]
    assert logins() == [{"username": USERNAME, "password": PASSWORD}]

    seen = refused.context["form"]["seen"].value()
    done(edit(never_plans="gpu", method="bearer", token="t0ken", seen=seen))
    stored = root.get(ClusterServiceBroker.API, name)["spec"]["catalogRestrictions"]
    assert stored["servicePlan"] == ["spec.externalName notin (gpu)", "spec.externalID!=large-id"]
    done(opened(operator, "remove", name)(confirmation=name))
    assert logins() == [{"username": USERNAME, "password": PASSWORD}]


def test_a_preset_from_publishing_to_withdrawal(console, operator, queues, name, root):
    done(opened(operator, "new")(name=name, url=queues.url, **LOGIN))
    reason_becomes(root, "Listed", name)
    console.catch_up()
    publish = opened(operator, "new-preset", name, derived_name(name, "/small-id"))
    assert errors(publish(name="large", param_retention="91")).keys() == {"name", "param_retention"}
    for _ in range(2):
        done(publish(name=name, param_retention="30", param_ordered="true"))
    assert Preset.objects.get(name=name).resource.spec.parameters == {
        "retention": 30,
        "ordered": True,
    }

    edit = opened(operator, "edit-preset", name)
    for _ in range(2):
        done(edit(display_name="In Europe", param_region='"eu"', param_retention=""))
    spec = root.get(BrokerPreset.API, name)["spec"]
    assert (spec["displayName"], spec["parameters"]) == (
        "In Europe",
        {"region": "eu", "ordered": True},
    )
    assert "Someone changed" in errors(edit(description="Too late"))["__all__"]

    done(opened(operator, "remove", name)(confirmation=name))
    assert "Plan is gone" in operator.get("brokers:list").text
    done(opened(operator, "withdraw-preset", name)())
    assert root.find(BrokerPreset.API, name) is None
    assert history("preset.") == ["Published a preset", "Edited a preset", "Withdrew a preset"]


def test_a_project_has_brokers_only_while_it_is_allowed(
    tenancy, operator, queues, name, root, logins
):
    place, project = (tenancy.slug, tenancy.namespace), tenancy.namespace

    def register(called):
        return opened(tenancy.admin, "project-new", project)(name=called, url=queues.url, **LOGIN)

    def by_kubectl(who, called):
        return root.impersonate(who.user.subject).create(manifests_of(queues, called, project)[1])

    assert "has not allowed" in errors(register(name))["__all__"]
    with pytest.raises(ForbiddenError, match="has not allowed"):
        by_kubectl(tenancy.admin, name)

    done(operator.post("brokers:allow", *place))
    # Admission reads namespaces from a cache.
    eventually(lambda: register(name).status_code == 302)
    assert logins(project) == [{"username": USERNAME, "password": PASSWORD}]
    assert ProjectBroker.objects.filter(namespace=project, name=name).exists()
    reason_becomes(root, "Listed", name, project)
    with pytest.raises(ForbiddenError, match="cannot create"):
        by_kubectl(tenancy.person("developer", "developer"), "theirs")
    as_provider = root.impersonate(operator.user.subject)
    with pytest.raises(ForbiddenError, match="cannot patch"):
        as_provider.patch(ServiceBroker.API, name, project, {"spec": {"relistRequests": 1}})
    with pytest.raises(ForbiddenError, match="cannot list"):
        as_provider.items(SECRET, project)

    for number in range(MAX_PROJECT_BROKERS - 1):
        by_kubectl(tenancy.admin, f"more-{number}")
    assert "at most 10 brokers" in errors(register(f"{name}-too"))["__all__"]

    done(operator.post("brokers:disallow", *place))
    assert "has not allowed" in errors(register(f"{name}-too"))["__all__"]
    reason_becomes(root, "BrokerNotAllowed", name, project)
    done(opened(tenancy.admin, "project-remove", project, name)(confirmation=name))
    assert logins(project) == []
    assert history("project.")[-2:] == [
        "Allowed a project its own brokers",
        "Withdrew own brokers from a project",
    ]


def test_only_providers_write_the_shared_credentials_and_nobody_reads_them(
    console, queues, name, root
):
    secret, broker = manifests_of(queues, name)
    login = secret["metadata"]["name"]
    acting = {who: root.impersonate(user.subject) for who, user in console.users.items()}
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
    with partner.Broker() as queues:
        queues.offerings = [partner.offering(name)]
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
