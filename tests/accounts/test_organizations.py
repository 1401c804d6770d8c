"""Organizations and their projects."""

from functools import partial

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.commands.organizations import OrganizationLimits
from chandlery.core.accounts.commands.projects import rename_project
from chandlery.core.accounts.models import Membership, Organization, Project, User
from chandlery.core.accounts.queries import current_and_retired_namespaces
from chandlery.core.audit.models import AuditEvent
from tests.helpers import manifests
from tests.helpers.concurrency import run_concurrently


def test_an_organization_is_made_from_what_people_type(as_demo):
    typed = {"name": "  Café  Nord_1 ", "services": "5", "cpu": "1.5", "memory": "64 GiB"}
    as_demo("provider").post("people:create-organization", **typed)
    organization = Organization.objects.get(slug="cafe-nord-1")
    assert (organization.name, OrganizationLimits.from_organization(organization)) == (
        "Café Nord_1",
        (5, 1500, 64 * 2**30),
    )


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"name": "Acme"}, "already an organization acme"),
        ({"name": "港"}, "No ID can be made"),
        ({"name": "x" * 81}, "at most 80"),
        ({"name": "A\x1bB"}, "control characters"),
        ({"slug": "a_b"}, "cannot be an ID"),
        ({"slug": "kube-tools"}, "reserved"),
        ({"memory": "lots"}, "not a quantity"),
        ({"cpu": "9E"}, "too large"),
        ({"email": "support@demo.example"}, "hold no role"),
    ],
)
def test_bad_input_names_its_cause_and_makes_nothing(as_demo, typed, cause):
    response = as_demo("provider").post("people:create-organization", **{"name": "New"} | typed)
    assert (response.status_code, cause in response.text) == (422, True)
    assert Organization.objects.count() == 2


def test_renaming_keeps_the_id_and_is_audited(as_demo):
    as_demo("tenant").post("people:settings", "acme", name="Acme Ltd")
    as_demo("tenant").post("people:project", "acme", "acme-shop", name="Store")
    assert str(Project.objects.get(namespace="acme-shop")) == "Acme Ltd / Store"
    assert [
        (event.organization or event.namespace, event.detail["before"], event.detail["after"])
        for event in AuditEvent.objects.filter(action__endswith=".rename").order_by("pk")
    ] == [
        ("acme", {"name": "Acme"}, {"name": "Acme Ltd"}),
        ("acme-shop", {"name": "Shop"}, {"name": "Store"}),
    ]


def test_a_rename_records_the_name_that_it_really_replaced(pages):
    stale = Project.objects.get(namespace="acme-shop")
    for name in ("Store", "Market"):
        rename_project(Actor(pages.users["tenant"]), stale, name)
    assert AuditEvent.objects.latest("id").detail["before"] == {"name": "Store"}


def test_a_memory_budget_of_a_few_bytes_is_refused_on_the_command_line(db):
    Organization.objects.create(slug="acme", name="Acme")
    with pytest.raises(CommandError, match="Give a unit"):
        call_command("set_limits", "acme", "--memory", "64")
    call_command("set_limits", "acme", "--memory", str(2**30))
    assert Organization.objects.get().memory_budget_bytes == 2**30


def test_a_projects_creator_becomes_its_admin_unless_staff(tenancy, as_demo, admin):
    provider = as_demo("provider")
    provider.post("people:limits", tenancy.slug, services="3")
    run_concurrently(
        *[partial(tenancy.admin.post, "people:create-project", tenancy.slug, name="Own")] * 2
    )
    provider.post("people:create-project", tenancy.slug, name="Given")
    assert [
        (
            project.name,
            [(membership.user, membership.role) for membership in project.memberships.all()],
        )
        for project in tenancy.organization.projects.exclude(name="Api")
    ] == [("Given", []), ("Own", [(tenancy.admin.user, "admin")])]
    namespaces = admin.items("namespaces", f"-l=chandlery.internal/organization={tenancy.slug}")
    limits = [x["metadata"]["annotations"]["chandlery.internal/service-limit"] for x in namespaces]
    assert limits == ["3"] * 3
    assert tenancy.admin.get("services:list", f"{tenancy.slug}-given").status_code == 404


def test_deleting_a_project_asks_the_api_server_what_is_in_it(tenancy, console, admin):
    route = ("people:delete-project", tenancy.slug, tenancy.namespace)

    def delete(typed=tenancy.namespace):
        fingerprint = tenancy.admin.get(*route).context["form"]["seen"].value()
        return tenancy.admin.post(*route, confirmation=typed, seen=fingerprint)

    # The mirror has not heard of this service.
    spec = {"placement": manifests.UNPLACEABLE, "deletionProtection": True}
    service = admin.create(manifests.service("vault", namespace=tenancy.namespace, **spec))
    assert "Protected from deletion: vault" in delete().text
    admin.patch(service, {"spec": {"deletionProtection": False}})
    assert "changed after you opened" in delete().text
    console.catch_up()
    assert "vault" in tenancy.admin.get(*route).text
    assert f"Type {tenancy.namespace} to confirm." in delete("api").text
    assert "deletionTimestamp" not in admin.named("namespace", tenancy.namespace)["metadata"]

    assert delete().status_code == 302
    admin.until_gone(service)
    assert not tenancy.organization.projects.exists()
    assert tenancy.admin.get("services:list", tenancy.namespace).status_code == 404
    assert current_and_retired_namespaces(tenancy.organization) == [tenancy.namespace]


def test_a_deleted_projects_namespace_cannot_be_reused(as_demo):
    other = Organization.objects.create(slug="acme-old", name="Other")
    other.retired_namespaces.create(namespace="acme-old-shop")
    response = as_demo("tenant").post("people:create-project", "acme", name="Old shop")
    assert "its history keeps that ID" in response.text


def test_lists_cost_the_same_for_few_as_for_many(as_demo):
    provider, shop = as_demo("provider"), Project.objects.get(namespace="acme-shop")
    routes = (["organizations"], ["staff"], ["members", "acme"], ["organization", "acme"])

    def queries():
        with CaptureQueriesContext(connection) as captured:
            for route, *arguments in routes:
                assert provider.get(f"people:{route}", *arguments).status_code == 200
        return len(captured)

    few = queries()
    for number in range(20):
        user = User.objects.create(email=f"{number}@demo.example")
        Organization.objects.create(slug=f"o{number}", name="More").admins.add(user)
        Project.objects.create(organization=shop.organization, namespace=f"acme-{number}", name="P")
        Membership.objects.create(user=user, project=shop, role="user")
    assert queries() == few


def test_an_organization_sees_only_its_own_people_and_roles(pages, as_demo):
    web = Project.objects.get(namespace="globex-web")
    Membership.objects.create(user=pages.users["viewer"], project=web, role="developer")
    text = as_demo("outsider").get("people:members", "globex", q="demo").text
    assert "viewer@demo.example" in text
    assert "tenant@demo.example" not in text
    assert "Shop" not in text
