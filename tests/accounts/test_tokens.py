from datetime import timedelta
from io import StringIO

import pytest
from django.core.exceptions import PermissionDenied
from django.core.management import CommandError, call_command
from django.http import Http404
from django.utils import timezone

from chandlery.contract.errors import RefusedError
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.commands import members, own_account, projects, users
from chandlery.core.accounts.commands.guard import command_line_origin
from chandlery.core.accounts.commands.tokens import (
    TokenOptions,
    create_personal_token,
    create_project_token,
    revoke_token,
)
from chandlery.core.accounts.models import Membership, Project, Role, StaffRole, Token
from chandlery.core.accounts.policy import Action, access_organization, allowed_actions, authorize
from chandlery.core.accounts.tokens import authenticate
from chandlery.core.audit.models import AuditEvent
from tests.helpers.tokens import personal_token, project_token

SHOP = "acme-shop"


def test_only_the_hash_of_a_secret_is_kept(pages):
    secret = personal_token(pages.users["tenant"])
    assert authenticate(secret).user == pages.users["tenant"]
    assert secret.startswith(Token.objects.get().prefix)
    assert secret[12:] not in str([*Token.objects.values(), *AuditEvent.objects.values()])
    for other in (secret[:-1] + "01"[secret.endswith("0")], secret[:12], "", "chy_\ud800"):
        assert authenticate(other) is None


def test_a_token_records_its_last_use_and_expires(pages):
    secret = personal_token(pages.users["tenant"])
    assert Token.objects.get().last_used_at is None
    authenticate(secret)
    assert timezone.now() - Token.objects.get().last_used_at < timedelta(hours=1)
    Token.objects.update(expires_at=timezone.now())
    assert authenticate(secret) is None


@pytest.mark.parametrize(
    ("who", "action", "scope"),
    [
        ("tenant", Action.MANAGE, "write"),
        ("tenant", Action.REVEAL, "credentials"),
        ("provider", Action.DECIDE, "approve"),
    ],
)
def test_a_token_needs_the_scope_and_the_record_names_it(pages, who, action, scope):
    authorize(authenticate(personal_token(pages.users[who], scope)), action, SHOP)
    reader = authenticate(personal_token(pages.users[who], "read"))
    authorize(reader, Action.VIEW, SHOP)
    with pytest.raises(PermissionDenied, match=f"lacks the scope “{scope}”"):
        authorize(reader, action, SHOP)
    row = AuditEvent.objects.get(outcome="refused")
    assert (row.actor, row.source) == (f"{who}@demo.example", "api")
    assert row.detail["token"] == f"{reader.token.name} ({reader.token.prefix}…)"


def test_a_token_has_only_the_rights_that_its_holder_has_now(pages):
    secret = personal_token(pages.users["developer"])
    assert Action.MANAGE in allowed_actions(authenticate(secret), SHOP)
    Membership.objects.filter(user=pages.users["developer"]).update(role=Role.USER)
    assert allowed_actions(authenticate(secret), SHOP) == {Action.VIEW, Action.CONNECT}


def test_no_token_makes_tokens_or_manages_people(pages):
    admin = authenticate(personal_token(pages.users["tenant"]))
    provider = authenticate(personal_token(pages.users["provider"]))
    project = Project.objects.get(namespace=SHOP)
    for attempt in (
        lambda: create_personal_token(admin, admin.user, TokenOptions("more")),
        lambda: create_project_token(admin, project, Role.ADMIN, TokenOptions("more")),
        lambda: revoke_token(admin, admin.token),
        lambda: access_organization(admin, "acme", Action.SEE_PEOPLE),
        lambda: members.remove_member(admin, project.organization, pages.users["viewer"]),
        lambda: members.leave(admin, project.organization),
        lambda: own_account.rename_user(admin, "Other"),
        lambda: users.deactivate(provider, pages.users["viewer"]),
    ):
        with pytest.raises(PermissionDenied, match="No token can do this"):
            attempt()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (TokenOptions("first"), "already a token “first”"),
        (TokenOptions("second", ["approve"]), "does not allow approve"),
        (TokenOptions("second", days=0), "1 to 365 days"),
        (TokenOptions("second", days=10**12), "1 to 365 days"),
    ],
)
def test_invalid_token_options_are_refused(pages, options, message):
    user = pages.users["tenant"]
    create_personal_token(Actor(user), user, TokenOptions("first"))
    with pytest.raises(RefusedError, match=message):
        create_personal_token(Actor(user), user, options)
    assert Token.objects.count() == 1


def test_issue_token_prints_a_working_token(pages):
    printed = StringIO()
    call_command("issue_token", "Tenant@demo.example", "--name=CI", "--scope=write", stdout=printed)
    assert authenticate(printed.getvalue().strip()).token.scopes == ["read", "write"]
    with pytest.raises(CommandError, match="no project “acme-shop”"):
        call_command("issue_token", "--project=acme-shop", "--name=CI")


def test_a_project_token_is_a_service_account_until_it_is_revoked(tenancy, admin):
    secret = project_token(tenancy.namespace, "developer")
    actor = authenticate(secret)

    def may_create():
        question = ("auth", "can-i", "create", "managedservices", "-n", tenancy.namespace)
        return admin.attempt(*question, "--as", actor.user.subject).stdout.strip()

    assert may_create() == "yes"
    assert Action.MANAGE in allowed_actions(actor, tenancy.namespace)
    with pytest.raises(Http404):
        authorize(actor, Action.VIEW, SHOP)
    revoke_token(Actor(tenancy.admin.user), actor.token)
    assert (authenticate(secret), may_create()) == (None, "no")
    assert actor.user.identity not in admin("get", "serviceaccounts", "-n", "chandlery-users")


@pytest.mark.parametrize("how", ["deactivated", "removed", "demoted", "project deleted"])
def test_tokens_are_revoked_when_their_creator_loses_access(tenancy, console, how):
    user, organization = tenancy.person("maker", Role.ADMIN).user, tenancy.organization
    personal = personal_token(user)
    by_user = create_project_token(Actor(user), tenancy.project, Role.USER, TokenOptions("CI"))
    by_another = project_token(tenancy.namespace, "user")
    match how:
        case "deactivated":
            users.deactivate(Actor(console.users["provider"]), user)
            users.reactivate(command_line_origin(), user)
        case "removed":
            members.remove_member(Actor(tenancy.admin.user), organization, user)
            members.set_roles(
                command_line_origin(), organization, user, {tenancy.project: Role.ADMIN}
            )
        case "demoted":
            members.set_roles(
                command_line_origin(), organization, user, {tenancy.project: Role.DEVELOPER}
            )
        case _:
            fingerprint = projects.services_fingerprint([])
            projects.delete_project(
                Actor(tenancy.admin.user), tenancy.project, tenancy.namespace, fingerprint
            )
    assert authenticate(by_user) is None
    assert bool(authenticate(personal)) == (how == "demoted")
    assert bool(authenticate(by_another)) == (how != "project deleted")
    assert AuditEvent.objects.get(action="token.revoke", name__startswith="CI").detail["message"]


def test_a_change_of_staff_role_ends_a_token(tenancy):
    user = tenancy.person("helper", staff=StaffRole.SUPPORT).user
    secret = personal_token(user)
    users.set_staff_role(command_line_origin(), user, StaffRole.SUPPORT)
    assert authenticate(secret)
    users.set_staff_role(command_line_origin(), user, None)
    assert authenticate(secret) is None


def test_the_audit_page_finds_what_a_token_did(pages):
    actor = authenticate(personal_token(pages.users["viewer"]))
    with pytest.raises(PermissionDenied):
        authorize(actor, Action.MANAGE, SHOP)
    page = pages.client("support").get("/audit/", {"q": actor.token.prefix})
    actions = [entry.event.action for entry in page.context["entries"]]
    assert actions == ["access.manage", "token.create"]
    assert f"REST API, with {actor.token}" in page.text
