"""Serves the pages that send, resend and withdraw invitations. `onboarding` accepts them."""

from collections.abc import Callable

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from chandlery.contract.errors import ChandleryError
from chandlery.core.accounts.actor import Actor, get_actor
from chandlery.core.accounts.commands import invitations as commands
from chandlery.core.accounts.forms.roles import FirstAdminForm, InvitationForm, StaffInvitationForm
from chandlery.core.accounts.mail_server import get_mail_folder
from chandlery.core.accounts.models import Invitation, Organization
from chandlery.core.accounts.policy import (
    Action,
    access_organization,
    authorize,
    required_invite_action,
)
from chandlery.core.accounts.views.shared import invitation_sent_message, require_get_or_post
from chandlery.core.ui.forms import get_post_data, render_form


@require_get_or_post
def invite_to_organization(request: HttpRequest, organization: str) -> HttpResponse:
    actor, data = get_actor(request), get_post_data(request)
    org = _access_organization_to_invite(actor, organization)
    if actor.user.staff_role:
        return _handle_invitation_form(request, FirstAdminForm(org, data))
    form = InvitationForm(org, data, request.GET.get("project", ""))
    return _handle_invitation_form(request, form)


@require_get_or_post
def invite_to_staff(request: HttpRequest) -> HttpResponse:
    authorize(get_actor(request), Action.ADMINISTER)
    return _handle_invitation_form(request, StaffInvitationForm(None, get_post_data(request)))


@require_POST
def resend(request: HttpRequest, number: int, organization: str = "") -> HttpResponse:
    def send_again(actor: Actor, invitation: Invitation) -> None:
        _flash_invitation_result(request, invitation, queued=commands.resend(actor, invitation))

    return _run_invitation_command(request, organization, number, send_again)


@require_POST
def withdraw(request: HttpRequest, number: int, organization: str = "") -> HttpResponse:
    def remove(actor: Actor, invitation: Invitation) -> None:
        commands.withdraw(actor, invitation)
        messages.success(request, f"The invitation to {invitation.email} is withdrawn.")

    return _run_invitation_command(request, organization, number, remove)


def _flash_invitation_result(request: HttpRequest, invitation: Invitation, *, queued: bool) -> None:
    level = messages.SUCCESS if queued else messages.INFO
    messages.add_message(request, level, invitation_sent_message(invitation.email, queued=queued))


def _access_organization_to_invite(actor: Actor, slug: str) -> Organization:
    organization = access_organization(actor, slug, Action.VIEW)
    return access_organization(actor, slug, required_invite_action(organization))


def _list_url(organization: Organization | None) -> str:
    if organization:
        return reverse("people:members", args=[organization.slug])
    return reverse("people:staff")


def _handle_invitation_form(request: HttpRequest, form: FirstAdminForm) -> HttpResponse:
    back_url = _list_url(form.organization)
    if form.is_valid():
        with form.catch_errors():
            invitation = form.build_invitation()
            queued = commands.invite(get_actor(request), invitation)
            _flash_invitation_result(request, invitation, queued=queued)
            return redirect(back_url)
    context = {
        "organization": form.organization,
        "back_url": back_url,
        "mail_goes_to_folder": get_mail_folder(),
    }
    return render_form(request, "people/invite.html", form, context)


def _run_invitation_command(
    request: HttpRequest, slug: str, number: int, command: Callable[[Actor, Invitation], None]
) -> HttpResponse:
    actor = get_actor(request)
    organization = _access_organization_to_invite(actor, slug) if slug else None
    if organization is None:
        authorize(actor, Action.ADMINISTER)
    # An open sign-up has no inviter, and is not the providers' to resend or withdraw.
    invited = Invitation.objects.exclude(invited_by=None)
    invitation = invited.filter(organization=organization, pk=number).first()
    try:
        if invitation is None:
            raise ChandleryError(commands.INVITATION_GONE_MESSAGE)
        command(actor, invitation)
    except ChandleryError as error:
        messages.error(request, str(error))
    return redirect(_list_url(organization))
