"""Giving and taking roles, in the console and at the real API server."""

from functools import partial

from chandlery.core.accounts.models import Membership, Role, StaffRole, User
from chandlery.core.accounts.queries import active_admins, active_providers
from chandlery.core.audit.models import AuditEvent
from tests.helpers.concurrency import run_concurrently


def change_role(tenancy, person, shown, role):
    field = f"role-{tenancy.namespace}"
    data = {field: role, f"initial-{field}": shown}
    return tenancy.admin.post("people:member", tenancy.slug, person.user.identity, **data)


def test_a_role_is_changed_and_removed_for_kubectl_too(tenancy):
    person = tenancy.person("developer", Role.DEVELOPER)
    kubectl = person.kubectl()
    kubectl("get", "secrets")

    change_role(tenancy, person, "developer", "user")
    assert "Forbidden" in kubectl.refused("get", "secrets")
    assert tenancy.lists_services(kubectl)
    assert person.get("services:create", tenancy.namespace).status_code == 403
    event = AuditEvent.objects.filter(action="member.set-role").last()
    assert (event.actor, event.namespace) == (tenancy.admin.user.email, tenancy.namespace)
    assert (event.detail["before"], event.detail["after"]) == (
        {"role": "developer"},
        {"role": "user"},
    )

    tenancy.admin.post("people:remove-member", tenancy.slug, person.user.identity)
    kubectl.refused("get", "--raw", tenancy.services_path)
    person.client.force_login(User.objects.get(pk=person.user.pk))
    assert not tenancy.lists_services(person.kubectl())
    assert person.get("services:list", tenancy.namespace).status_code == 404


def test_adding_someone_to_a_project_replaces_their_invitation_to_it(tenancy):
    person, at = tenancy.person("second", admin=True), (tenancy.slug, tenancy.namespace)
    form = {"email": person.user.email, "project": tenancy.namespace, "role": "admin"}
    tenancy.admin.post("people:invite", tenancy.slug, **form)
    assert (
        "valid choice"
        in tenancy.admin.post("people:add-member", *at, person="viewer", role="user").text
    )
    for _ in range(2):
        added = tenancy.admin.post(
            "people:add-member", *at, person=person.user.identity, role="user"
        )
        assert added.status_code == 302
    assert tenancy.lists_services(person.kubectl())
    assert not tenancy.organization.invitations.exists()


def test_a_stale_page_does_not_undo_another_admins_change(tenancy):
    person = tenancy.person("developer", Role.DEVELOPER)
    change_role(tenancy, person, "developer", "user")
    assert change_role(tenancy, person, "developer", "developer").status_code == 302
    assert Membership.objects.get(user=person.user).role == "user"


def test_without_the_api_server_nothing_changes_and_the_page_says_why(tenancy, as_demo, outage):
    person = tenancy.person("developer", Role.DEVELOPER)
    kubectl, identity = person.kubectl(), person.user.identity
    with outage():
        responses = [
            change_role(tenancy, person, "developer", "user"),
            tenancy.admin.post("people:remove-member", tenancy.slug, identity),
            as_demo("provider").post("people:deactivate", identity),
            tenancy.admin.post("people:create-project", tenancy.slug, name="Second"),
        ]
    assert [(x.status_code, "does not answer" in x.text) for x in responses] == [(422, True)] * 4
    assert person.get("services:create", tenancy.namespace).status_code == 200
    assert tenancy.lists_services(kubectl)
    assert AuditEvent.objects.get(action="user.deactivate").detail["reason"] == "ClusterUnavailable"


def test_deactivating_ends_sessions_and_kubeconfigs_for_good(tenancy, as_demo):
    person, provider = tenancy.person("developer", Role.DEVELOPER), as_demo("provider")
    # The API server remembers a token that it has seen for ten seconds, so one stays unused.
    used, unused = person.kubectl(), person.kubectl()
    assert tenancy.lists_services(used)
    provider.post("people:deactivate", person.user.identity)
    used.refused("get", "--raw", tenancy.services_path)

    provider.post("people:reactivate", person.user.identity)
    assert person.get("home").url.startswith("/accounts/login/")
    assert "logged in" in unused.refused("get", "--raw", tenancy.services_path)
    person.client.force_login(User.objects.get(pk=person.user.pk))
    assert tenancy.lists_services(person.kubectl())


def test_revoking_kubeconfigs_keeps_the_roles(tenancy):
    old = tenancy.admin.kubectl()
    tenancy.admin.post("people:revoke-kubeconfigs")
    assert tenancy.lists_services(tenancy.admin.kubectl())
    assert "logged in" in old.refused("get", "--raw", tenancy.services_path)


def test_removing_staff_closes_the_fleet_to_them(tenancy, as_demo):
    person = tenancy.person("support", staff=StaffRole.SUPPORT)
    kubectl = person.kubectl()
    assert tenancy.lists_services(kubectl)
    as_demo("provider").post("people:person", person.user.identity, role="none")
    kubectl.refused("get", "--raw", tenancy.services_path)
    person.client.force_login(User.objects.get(pk=person.user.pk))
    assert not tenancy.lists_services(person.kubectl())
    assert person.get("services:fleet").status_code == 403


def test_a_tenant_cannot_be_made_staff(as_demo):
    response = as_demo("provider").post("people:person", "viewer", role="support")
    assert "staff hold none" in response.text


def test_the_last_active_admin_stays(pages, as_demo):
    tenant = as_demo("tenant")
    pages.users["developer"].administered_organizations.add(
        tenant.user.administered_organizations.get()
    )
    User.objects.filter(identity="developer").update(is_active=False)
    responses = (
        tenant.post("people:leave", "acme"),
        tenant.post("people:member", "acme", "tenant", admin="false", **{"initial-admin": "True"}),
    )
    assert ["is the last admin of Acme" in response.text for response in responses] == [True] * 2
    assert tenant.user.memberships.exists()
    assert [x.detail["reason"] for x in AuditEvent.objects.filter(outcome="refused")] == [
        "LastAdmin"
    ] * 2


def test_a_provider_can_deactivate_a_sole_admin_but_not_invite_another(tenancy):
    provider = tenancy.person("provider", staff=StaffRole.PROVIDER)
    provider.post("people:deactivate", tenancy.admin.user.identity)
    assert not active_admins(tenancy.organization).exists()
    assert provider.get("people:invite", tenancy.slug).status_code == 403


def test_resetting_a_second_factor_ends_that_persons_kubeconfigs(tenancy, admin):
    person, provider = tenancy.admin, tenancy.person("provider", staff=StaffRole.PROVIDER)
    person.kubectl()
    provider.client.post(f"/people/{person.user.identity}/second-factor/")
    assert admin.named("serviceaccount", person.user.identity, "chandlery-users") is None


def test_of_two_admins_who_leave_at_once_one_stays(tenancy):
    both = (tenancy.admin, tenancy.person("second", Role.ADMIN, admin=True))
    responses = run_concurrently(
        *(partial(person.post, "people:leave", tenancy.slug) for person in both)
    )
    assert sorted(response.status_code for response in responses) == [302, 422]
    assert active_admins(tenancy.organization).get() == tenancy.project.memberships.get().user


def test_of_two_providers_who_remove_each_other_at_once_one_stays(tenancy):
    User.objects.update(staff_role="")
    first, second = (tenancy.person(label, staff=StaffRole.PROVIDER) for label in ("one", "two"))
    run_concurrently(
        partial(first.post, "people:person", second.user.identity, role="none"),
        partial(second.post, "people:deactivate", first.user.identity),
    )
    last = first if active_providers().get() == first.user else second
    assert "last provider" in last.post("people:person", last.user.identity, role="support").text


def test_a_deactivated_member_gets_no_binding(tenancy, as_demo, admin):
    person = tenancy.person("developer", Role.DEVELOPER)
    as_demo("provider").post("people:deactivate", person.user.identity)
    change_role(tenancy, person, "developer", "admin")
    assert Membership.objects.get(user=person.user).role == "admin"
    assert person.user.identity not in admin("get", "rolebindings", "-n", tenancy.namespace)
