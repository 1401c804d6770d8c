"""Routes the pages for accounts, organizations, projects, staff and tokens."""

from django.urls import URLPattern, URLResolver, include, path

from chandlery.core.accounts.sign_in.views import reauthenticate_by_sso
from chandlery.core.accounts.views import (
    account,
    invitations,
    members,
    onboarding,
    organizations,
    projects,
    staff,
    tokens,
)

_organization_patterns = [
    path("", projects.index, name="organization"),
    path("settings/", organizations.organization_settings, name="settings"),
    path("limits/", organizations.update_limits, name="limits"),
    path("new-project/", projects.create, name="create-project"),
    path("projects/<slug:project>/", projects.detail, name="project"),
    path("projects/<slug:project>/add/", projects.add_member, name="add-member"),
    path("projects/<slug:project>/delete/", projects.delete, name="delete-project"),
    path("people/", members.index, name="members"),
    path("people/<slug:identity>/", members.detail, name="member"),
    path("people/<slug:identity>/remove/", members.remove, name="remove-member"),
    path("invite/", invitations.invite_to_organization, name="invite"),
    path("invitations/<int:number>/resend/", invitations.resend, name="resend"),
    path("invitations/<int:number>/withdraw/", invitations.withdraw, name="withdraw"),
]
_staff_patterns = [
    path("", staff.index, name="staff"),
    path("invite/", invitations.invite_to_staff, name="invite-staff"),
    path("invitations/<int:number>/resend/", invitations.resend, name="resend-staff"),
    path("invitations/<int:number>/withdraw/", invitations.withdraw, name="withdraw-staff"),
    path("<slug:identity>/", staff.user_detail, name="person"),
    path("<slug:identity>/deactivate/", staff.deactivate, name="deactivate"),
    path("<slug:identity>/reactivate/", staff.reactivate, name="reactivate"),
    path("<slug:identity>/second-factor/", staff.reset_second_factor, name="reset-second-factor"),
]
_organization_list_patterns = [
    path("", organizations.index, name="organizations"),
    path("new/", organizations.create, name="create-organization"),
]


def _token_patterns(prefix: str) -> list[URLPattern]:
    return [
        path("tokens/", tokens.index, name=f"{prefix}tokens"),
        path("tokens/new/", tokens.create, name=f"{prefix}new-token"),
        path("tokens/<int:number>/revoke/", tokens.revoke, name=f"{prefix}revoke-token"),
    ]


_project_patterns = _token_patterns("project-")
_account_patterns = [
    *_token_patterns(""),
    path("", account.index, name="account"),
    path("confirm/", reauthenticate_by_sso, name="confirm"),
    path("kubeconfig/", account.download_kubeconfig, name="kubeconfig"),
    path("kubeconfig/revoke/", account.revoke_kubeconfigs, name="revoke-kubeconfigs"),
    path("leave/<slug:organization>/", account.leave, name="leave"),
]
_people_patterns: list[URLPattern | URLResolver] = [
    path("o/<slug:organization>/", include(_organization_patterns)),
    path("people/", include(_staff_patterns)),
    path("organizations/", include(_organization_list_patterns)),
    path("account/", include(_account_patterns)),
    path("p/<slug:namespace>/", include(_project_patterns)),
    path("invitation/<str:token>/", onboarding.accept_invitation, name="invitation"),
]

urlpatterns = [
    path("", onboarding.home, name="home"),
    path("setup/<str:token>/", onboarding.setup, name="setup"),
    path("accounts/", include("chandlery.core.accounts.sign_in.urls")),
    path("", include((_people_patterns, "people"))),
]

# The menu item that each page belongs to.
SECTIONS = {
    f"people:{route.name}": section
    for section, routes in (
        ("organization", _organization_patterns),
        ("staff", _staff_patterns),
        ("organizations", _organization_list_patterns),
        ("account", _account_patterns),
        ("tokens", _project_patterns),
    )
    for route in routes
}
