"""Sending invitations. Accepting one is among the entrances."""

from collections.abc import Callable

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from chandlery.contract.errors import ChandleryError
from chandlery.core.accounts.actor import Actor, actor_of
from chandlery.core.accounts.commands import invitations as commands
from chandlery.core.accounts.forms.roles import FirstAdminForm, InvitationForm, StaffInvitationForm
from chandlery.core.accounts.mail import mail_folder
from chandlery.core.accounts.models import Invitation, Organization
from chandlery.core.accounts.policy import Action, access_organization, authorize, to_invite
from chandlery.core.accounts.views.shared import get_or_post, report_invitation
from chandlery.core.ui.forms import posted, render_form


@get_or_post
def to_organization(request: HttpRequest, organization: str) -> HttpResponse:
    actor, data = actor_of(request), posted(request)
    found = _access(actor, organization)
    if actor.user.staff_role:
        return _inviting(request, FirstAdminForm(found, data))
    return _inviting(request, InvitationForm(found, data, request.GET.get("project", "")))


@get_or_post
def to_staff(request: HttpRequest) -> HttpResponse:
    authorize(actor_of(request), Action.ADMINISTER)
    return _inviting(request, StaffInvitationForm(None, posted(request)))


@require_POST
def resend(request: HttpRequest, number: int, organization: str = "") -> HttpResponse:
    def send_again(actor: Actor, invitation: Invitation) -> None:
        _report(request, invitation, queued=commands.resend(actor, invitation))

    return _changing(request, organization, number, send_again)


@require_POST
def withdraw(request: HttpRequest, number: int, organization: str = "") -> HttpResponse:
    def remove(actor: Actor, invitation: Invitation) -> None:
        commands.withdraw(actor, invitation)
        messages.success(request, f"The invitation to {invitation.email} is withdrawn.")

    return _changing(request, organization, number, remove)


def _report(request: HttpRequest, invitation: Invitation, *, queued: bool) -> None:
    level = messages.SUCCESS if queued else messages.INFO
    messages.add_message(request, level, report_invitation(invitation.email, queued=queued))


def _access(actor: Actor, slug: str) -> Organization:
    return access_organization(
        actor, slug, to_invite(access_organization(actor, slug, Action.VIEW))
    )


def _list_of(organization: Organization | None) -> str:
    if organization:
        return reverse("people:members", args=[organization.slug])
    return reverse("people:staff")


def _inviting(request: HttpRequest, form: FirstAdminForm) -> HttpResponse:
    back = _list_of(form.organization)
    if form.is_valid():
        with form.catch_errors():
            invitation = form.build_invitation()
            _report(request, invitation, queued=commands.invite(actor_of(request), invitation))
            return redirect(back)
    context = {"organization": form.organization, "back": back, "mail_is_filed": mail_folder()}
    return render_form(request, "people/invite.html", form, context)


def _changing(
    request: HttpRequest,
    slug: str,
    number: int,
    command: Callable[[Actor, Invitation], None],
) -> HttpResponse:
    actor = actor_of(request)
    organization = _access(actor, slug) if slug else None
    if organization is None:
        authorize(actor, Action.ADMINISTER)
    invitation = Invitation.objects.filter(organization=organization, pk=number).first()
    try:
        if invitation is None:
            raise ChandleryError(commands.GONE)
        command(actor, invitation)
    except ChandleryError as error:
        messages.error(request, str(error))
    return redirect(_list_of(organization))
