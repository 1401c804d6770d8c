"""Tokens, kubeconfigs and sessions end when a user loses their last role, in whatever way."""

import pytest

from chandlery.core.accounts.commands.guard import command_line_origin
from chandlery.core.accounts.commands.members import set_roles
from chandlery.core.accounts.commands.projects import get_or_create_project
from chandlery.core.accounts.commands.single_sign_on import sync_group_roles
from chandlery.core.accounts.commands.users import set_staff_role
from chandlery.core.accounts.models import Role, StaffRole, User
from chandlery.core.accounts.tokens import authenticate
from tests.helpers.tokens import personal_token


class Access:
    """A user's token, kubeconfig and session, as issued at one time."""

    def __init__(self, person):
        # The API server remembers a token that it has seen for ten seconds, so this stays unused.
        self.kubectl, self.person = person.kubectl(), person
        self.token = personal_token(person.user)

    def working(self):
        works = {
            "token": authenticate(self.token) is not None,
            "kubeconfig": self.kubectl.attempt("get", "--raw", "/apis").returncode == 0,
            "session": self.person.get("people:account").status_code == 200,
        }
        return {name for name, valid in works.items() if valid}


EVERYTHING = {"token", "kubeconfig", "session"}


@pytest.fixture
def other_project(tenancy):
    return get_or_create_project(command_line_origin(), f"{tenancy.slug}/other")


def delete_project(tenancy):
    route = ("people:delete-project", tenancy.slug, tenancy.namespace)
    fingerprint = tenancy.admin.get(*route).context["form"]["seen"].value()
    assert (
        tenancy.admin.post(*route, confirmation=tenancy.namespace, seen=fingerprint).status_code
        == 302
    )


def invite_and_accept(tenancy, person, project, mailed):
    form = {"email": person.user.email, "project": project.namespace, "role": "developer"}
    tenancy.admin.post("people:invite", tenancy.slug, **form)
    [link] = mailed()
    client = type(person.client)()
    client.force_login(User.objects.get(pk=person.user.pk))
    assert client.post(link, follow=True).request["PATH_INFO"] == project.get_absolute_url()


@pytest.mark.parametrize(
    "loss", ["console", "kubectl", "removal", "organization", "staff", "group"]
)
def test_a_later_invitation_does_not_restore_old_credentials(
    tenancy, other_project, admin, mailed, loss
):
    person = tenancy.person(
        "contractor",
        Role.DEVELOPER if loss in ("console", "kubectl", "removal") else None,
        admin=loss == "organization" or None,
        staff=StaffRole.SUPPORT if loss == "staff" else None,
    )
    if loss == "group":
        sync_group_roles(
            command_line_origin(), person.user, {tenancy.project.role_path: "developer"}
        )
    access = Access(person)
    match loss:
        case "console":
            delete_project(tenancy)
        case "kubectl":
            admin("delete", "namespace", tenancy.namespace, "--wait=false")
        case "removal" | "organization":
            tenancy.admin.post("people:remove-member", tenancy.slug, person.user.identity)
        case "staff":
            set_staff_role(command_line_origin(), person.user, None)
        case "group":
            sync_group_roles(command_line_origin(), person.user, {})
    invite_and_accept(tenancy, person, other_project, mailed)
    assert access.working() == set()
    person.client.force_login(User.objects.get(pk=person.user.pk))
    assert Access(person).working() == EVERYTHING


def test_someone_who_keeps_a_role_or_moves_to_another_keeps_their_access(tenancy, other_project):
    moved, lead = tenancy.person("moved", Role.USER), tenancy.person("lead", admin=True)
    grouped = tenancy.person("grouped")
    sync_group_roles(command_line_origin(), grouped.user, {tenancy.project.role_path: "user"})
    accesses = [Access(person) for person in (moved, lead, grouped, tenancy.admin)]
    organization = tenancy.organization
    set_roles(
        command_line_origin(),
        organization,
        moved.user,
        {tenancy.project: None, other_project: Role.USER},
    )
    set_roles(
        command_line_origin(), organization, lead.user, {other_project: Role.USER}, admin=False
    )
    sync_group_roles(command_line_origin(), grouped.user, {other_project.role_path: "user"})
    delete_project(tenancy)
    assert [access.working() for access in accesses] == [EVERYTHING] * 4


def test_kubeconfigs_not_revoked_in_an_outage_are_revoked_before_the_next_role(tenancy, outage):
    person = tenancy.person("lead", admin=True)
    access = Access(person)
    with outage():
        set_roles(command_line_origin(), tenancy.organization, person.user, {}, admin=False)
    assert authenticate(access.token) is None
    set_roles(
        command_line_origin(), tenancy.organization, person.user, {tenancy.project: Role.USER}
    )
    assert access.working() == set()


def test_whoever_leaves_stays_signed_in_where_they_did_it(tenancy):
    person = tenancy.person("developer", Role.DEVELOPER)
    access = Access(person)
    person.post("people:leave", tenancy.slug)
    assert access.working() == {"session"}
