"""Access rows for accounts, organizations, tokens and signing in."""

from django.utils import timezone

from chandlery.core.accounts import emails
from chandlery.core.accounts.models import INVITATION_LIFETIME, Invitation, Project, Token, User
from tests.console.access.roles import EVERYONE, PROJECT, PROVIDERS, STAFF, with_status

ACME, SHOP, MEMBER = ["acme"], ["acme", "acme-shop"], ["acme", "viewer"]
INVITED = [emails.sign_invitation_token("to-acme")]

ADMINS = (200, 403, 403, 403, 404, 403, 403)
ADMINS_AND_PROVIDERS = (200, 403, 403, 403, 404, 200, 403)
ADMINS_AND_STAFF = (200, 403, 403, 403, 404, 200, 200)
MOVED, ABSENT = (302,) * 7, (404,) * 7


def both(route, arguments, get, post):
    return [(route, arguments, "get", get), (route, arguments, "post", post)]


def form(route, arguments, who, status=422):
    return both(route, arguments, who, with_status(status, who))


def button(route, arguments, post):
    return both(route, arguments, (405,) * 7, post)


def page(route, arguments, get):
    return both(route, arguments, get, (405,) * 7)


ROWS = [
    *page("home", [], MOVED),
    *both("setup", ["first"], ABSENT, ABSENT),
    *page("people:organizations", [], STAFF),
    *form("people:create-organization", [], PROVIDERS),
    *page("people:organization", ACME, ADMINS_AND_STAFF),
    *both("people:settings", ACME, ADMINS_AND_STAFF, with_status(422, ADMINS_AND_PROVIDERS)),
    *button("people:limits", ACME, (403, 403, 403, 403, 404, 422, 403)),
    *form("people:create-project", ACME, ADMINS_AND_PROVIDERS),
    *both("people:project", SHOP, ADMINS_AND_STAFF, with_status(422, ADMINS_AND_PROVIDERS)),
    ("people:project", ["globex", "acme-shop"], "get", ABSENT),
    *button("people:add-member", SHOP, with_status(422, ADMINS)),
    *form("people:delete-project", SHOP, ADMINS),
    *page("people:members", ACME, ADMINS_AND_STAFF),
    *form("people:member", MEMBER, ADMINS, 302),
    ("people:member", ["globex", "viewer"], "get", (404, 404, 404, 404, 404, 403, 403)),
    *form("people:remove-member", MEMBER, ADMINS),
    *form("people:invite", ACME, ADMINS),
    *button("people:resend", [*ACME, 901], with_status(302, ADMINS)),
    *button("people:withdraw", [*ACME, 901], with_status(302, ADMINS)),
    *page("people:staff", [], STAFF),
    *form("people:invite-staff", [], PROVIDERS),
    *button("people:resend-staff", [902], with_status(302, PROVIDERS)),
    *button("people:withdraw-staff", [902], with_status(302, PROVIDERS)),
    *both("people:person", ["provider2"], STAFF, with_status(422, PROVIDERS)),
    ("people:person", ["tenant"], "get", STAFF),
    *form("people:deactivate", ["viewer"], PROVIDERS),
    *form("people:reactivate", ["viewer"], PROVIDERS),
    *form("people:reset-second-factor", ["viewer"], PROVIDERS, 302),
    *form("people:account", [], EVERYONE, 302),
    *page("people:confirm", [], EVERYONE),
    *button("people:kubeconfig", [], MOVED),
    *form("people:revoke-kubeconfigs", [], EVERYONE),
    *page("people:tokens", [], EVERYONE),
    *form("people:revoke-token", [903], (200, *MOVED[1:]), 302),
    *page("people:project-tokens", PROJECT, ADMINS),
    *form("people:project-revoke-token", [*PROJECT, 904], ADMINS, 302),
    ("people:project-revoke-token", ["globex-web", 904], "get", (*ABSENT[:4], 302, 403, 403)),
    # Nobody here has just signed in.
    *both("people:new-token", [], MOVED, MOVED),
    *both("people:project-new-token", PROJECT, with_status(302, ADMINS), with_status(302, ADMINS)),
    *form("people:leave", ACME, (200, 200, 200, 200, 404, 302, 302)),
    *form("people:invitation", INVITED, EVERYONE),
    # allauth answers a form that it refuses with 200.
    *both("account_login", [], MOVED, MOVED),
    *both("account_logout", [], EVERYONE, MOVED),
    *form("account_signup", [], EVERYONE, 403),
    *form("account_reauthenticate", [], EVERYONE, 200),
    *form("account_change_password", [], EVERYONE, 200),
    *form("account_reset_password", [], EVERYONE, 200),
    *page("account_reset_password_done", [], EVERYONE),
    *form("account_reset_password_from_key", ["1", "guessed"], EVERYONE, 200),
    # Nobody here has a second factor, or has just signed in.
    *both("mfa_index", [], MOVED, MOVED),
    *both("mfa_authenticate", [], MOVED, MOVED),
    *both("mfa_reauthenticate", [], MOVED, MOVED),
    *both("mfa_activate_totp", [], MOVED, MOVED),
    *both("mfa_deactivate_totp", [], ABSENT, ABSENT),
    *page("mfa_view_recovery_codes", [], ABSENT),
    *both("mfa_download_recovery_codes", [], ABSENT, ABSENT),
    *both("mfa_generate_recovery_codes", [], MOVED, MOVED),
    # No identity provider is set up.
    *page("openid_connect_login", ["sso"], ABSENT),
    *page("openid_connect_callback", ["sso"], ABSENT),
]
# Routes that answer without a sign-in.
PUBLIC = {
    "setup",
    "people:invitation",
    "account_login",
    "account_logout",
    "account_signup",
    "account_reset_password",
    "account_reset_password_done",
    "account_reset_password_from_key",
    "openid_connect_login",
    "openid_connect_callback",
}


def prepare(pages):
    shop = Project.objects.get(namespace="acme-shop")
    account = User.objects.create(email="deploy@token.invalid", is_token=True, is_active=False)
    for number, name, holder in (
        (903, "Laptop", {"user": pages.users["tenant"], "last_used_at": timezone.now()}),
        (904, "Deploy pipeline", {"user": account, "project": shop, "role": "developer"}),
    ):
        Token.objects.create(
            pk=number,
            name=name,
            prefix=f"chy_5e1f0{number}",
            secret_hash=str(number),
            scopes=["read", "write"],
            created_by=pages.users["tenant"],
            expires_at=timezone.now() + INVITATION_LIFETIME,
            **holder,
        )
    to_acme = {"organization": shop.organization, "project": shop, "role": "developer"}
    for number, nonce, by, place in (
        (901, "to-acme", "tenant", to_acme),
        (902, "to-staff", "provider", {"staff_role": "support"}),
    ):
        emails.queue_invitation(
            Invitation.objects.create(
                pk=number,
                nonce=nonce,
                email="newcomer@demo.example",
                invited_by=pages.users[by],
                expires_at=timezone.now() + INVITATION_LIFETIME,
                **place,
            )
        )
