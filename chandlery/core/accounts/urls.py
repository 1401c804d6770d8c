from django.urls import URLPattern, URLResolver, include, path

from chandlery.core.accounts.sign_in.views import confirm
from chandlery.core.accounts.views import (
    account,
    entrance,
    invitations,
    members,
    organizations,
    projects,
    staff,
    tokens,
)

_of_organization = [
    path("", projects.index, name="organization"),
    path("settings/", organizations.settings, name="settings"),
    path("limits/", organizations.limits, name="limits"),
    path("new-project/", projects.create, name="create-project"),
    path("projects/<slug:project>/", projects.detail, name="project"),
    path("projects/<slug:project>/add/", projects.add_member, name="add-member"),
    path("projects/<slug:project>/delete/", projects.delete, name="delete-project"),
    path("people/", members.index, name="members"),
    path("people/<slug:identity>/", members.detail, name="member"),
    path("people/<slug:identity>/remove/", members.remove, name="remove-member"),
    path("invite/", invitations.to_organization, name="invite"),
    path("invitations/<int:number>/resend/", invitations.resend, name="resend"),
    path("invitations/<int:number>/withdraw/", invitations.withdraw, name="withdraw"),
]
_of_staff = [
    path("", staff.index, name="staff"),
    path("invite/", invitations.to_staff, name="invite-staff"),
    path("invitations/<int:number>/resend/", invitations.resend, name="resend-staff"),
    path("invitations/<int:number>/withdraw/", invitations.withdraw, name="withdraw-staff"),
    path("<slug:identity>/", staff.person, name="person"),
    path("<slug:identity>/deactivate/", staff.deactivate, name="deactivate"),
    path("<slug:identity>/reactivate/", staff.reactivate, name="reactivate"),
    path("<slug:identity>/second-factor/", staff.reset_second_factor, name="reset-second-factor"),
]
_of_organizations = [
    path("", organizations.index, name="organizations"),
    path("new/", organizations.create, name="create-organization"),
]


def _token_pages(prefix: str) -> list[URLPattern]:
    return [
        path("tokens/", tokens.index, name=f"{prefix}tokens"),
        path("tokens/new/", tokens.new, name=f"{prefix}new-token"),
        path("tokens/<int:number>/revoke/", tokens.revoke, name=f"{prefix}revoke-token"),
    ]


_of_project = _token_pages("project-")
_of_account = [
    *_token_pages(""),
    path("", account.index, name="account"),
    path("confirm/", confirm, name="confirm"),
    path("kubeconfig/", account.kubeconfig, name="kubeconfig"),
    path("kubeconfig/revoke/", account.revoke_kubeconfigs, name="revoke-kubeconfigs"),
    path("leave/<slug:organization>/", account.leave, name="leave"),
]
_people: list[URLPattern | URLResolver] = [
    path("o/<slug:organization>/", include(_of_organization)),
    path("people/", include(_of_staff)),
    path("organizations/", include(_of_organizations)),
    path("account/", include(_of_account)),
    path("p/<slug:namespace>/", include(_of_project)),
    path("invitation/<str:token>/", entrance.invitation, name="invitation"),
]

urlpatterns = [
    path("", entrance.home, name="home"),
    path("setup/<str:token>/", entrance.setup, name="setup"),
    path("accounts/", include("chandlery.core.accounts.sign_in.urls")),
    path("", include((_people, "people"))),
]

# The menu item under which each page lies.
SECTIONS = {
    f"people:{route.name}": section
    for section, routes in (
        ("organization", _of_organization),
        ("staff", _of_staff),
        ("organizations", _of_organizations),
        ("account", _of_account),
        ("tokens", _of_project),
    )
    for route in routes
}
