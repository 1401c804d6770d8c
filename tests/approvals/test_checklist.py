from django.utils import timezone

from chandlery.contract.kinds.service_status import MeteredUsage
from chandlery.core.accounts.models import Invitation, Organization, Project, QueuedEmail
from chandlery.core.mirror import store
from chandlery.core.mirror.models import Plan, Service
from tests.helpers import catalog, fleet


def test_the_checklist_follows_the_installation_up_to_its_first_database(pages):
    client = pages.client("provider")

    def current():
        [step] = [item for item in client.get("/approvals/").context["checklist"] if item.current]
        assert client.get(step.url).status_code == 200
        return step

    Project.objects.all().delete()
    Organization.objects.all().delete()
    assert current().title == "Create an organization"
    acme = Organization.objects.create(slug="acme", name="Acme")
    assert current().action == "Invite an admin"
    invitation = Invitation.objects.create(
        email="ann@acme.example",
        organization=acme,
        invited_by=pages.users["provider"],
        expires_at=timezone.now(),
    )
    QueuedEmail.objects.create(invitation=invitation)
    assert current().hint == "The invitation to ann@acme.example has expired."
    acme.admins.add(pages.users["tenant"])
    assert current().title == "Create a project"
    Project.objects.create(organization=acme, namespace="acme-shop", name="Shop")
    assert current().title == "Create the first database"

    starting = fleet.with_problem(
        fleet.service(), "Provisioning", "EngineReady", "Provisioning", "Soon."
    )
    starting.status.usage = None
    pages.put(catalog.to_manifest(starting))
    assert current().hint == "acme-shop/orders is not ready yet. Soon."
    starting.status.usage = MeteredUsage(since=timezone.now(), per_hour={})
    pages.put(catalog.to_manifest(starting))
    store.remove(Service, [starting.uid])
    assert "first database" not in client.get("/approvals/").text


def test_the_checklist_is_live_and_for_providers_only(pages):
    assert "first database" not in pages.client("support").get("/approvals/").text
    client = pages.client("provider")
    poll = client.get("/approvals/").context["poll"]
    store.remove(Plan, list(Plan.objects.values_list("uid", flat=True)))
    renewed = client.get(poll.url, headers={"HX-Request": "true", **poll.headers})
    assert "No plan can take a service yet." in renewed.text
