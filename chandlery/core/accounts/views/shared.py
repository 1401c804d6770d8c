"""Provides the confirmation page and template contexts that the account views share."""

from collections.abc import Callable
from dataclasses import dataclass

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods

from chandlery.contract.meta import Json
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.directory import list_invitations
from chandlery.core.accounts.emails import shareable_invitation_link
from chandlery.core.accounts.mail_server import get_mail_folder
from chandlery.core.accounts.models import Organization
from chandlery.core.accounts.policy import (
    Action,
    allowed_actions,
    allowed_organization_actions,
    required_invite_action,
)
from chandlery.core.ui.forms import Form, get_post_data, render_form

require_get_or_post = require_http_methods(["GET", "POST"])


@dataclass(frozen=True)
class ConfirmationPrompt:
    title: str
    consequences: list[str]
    button_label: str
    back_url: str
    harmless: bool = False


def confirm_and_run(
    request: HttpRequest, prompt: ConfirmationPrompt, command: Callable[[], None], message: str
) -> HttpResponse:
    form = Form(get_post_data(request))
    if form.is_valid():
        with form.catch_errors():
            command()
            messages.success(request, message)
            return redirect(prompt.back_url)
    return render_form(request, "people/confirm.html", form, {"prompt": prompt})


def organization_context(actor: Actor, organization: Organization, tab: str = "") -> Json:
    return {
        "organization": organization,
        "tab": tab,
        "allowed_actions": allowed_organization_actions(actor, organization.slug),
    }


def get_search_text(request: HttpRequest) -> str:
    return request.GET.get("q", "").replace("\0", "").strip()[:200]


def pending_invitations_context(actor: Actor, organization: Organization | None) -> Json:
    """Returns the context for the open invitations to an organization, or to the staff."""
    invitations = list_invitations(organization)
    emails = [invitation.queued_email for invitation in invitations]
    may_invite = (
        required_invite_action(organization)
        in allowed_organization_actions(actor, organization.slug)
        if organization
        else Action.ADMINISTER in allowed_actions(actor)
    )
    shows_links = may_invite and bool(get_mail_folder())
    return {
        "invitations": [
            (row, shareable_invitation_link(row) if shows_links and not row.expired else "")
            for row in invitations
        ],
        "may_invite": may_invite,
        "mail_goes_to_folder": bool(get_mail_folder()),
        "mail_state": [
            (email.pk, email.sent_at, email.last_error, email.due_at) for email in emails
        ],
        "sending": any(not (email.sent_at or email.last_error) for email in emails),
    }


def invitation_sent_message(email: str, *, queued: bool = True) -> str:
    """Returns the message to show after an invitation is created or resent."""
    if get_mail_folder():
        return f"No mail server is set up, so give {email} the link under Open invitations."
    if queued:
        return f"An invitation is on its way to {email}."
    return (
        f"No second mail was sent: {email} was invited less than a minute ago."
        " If the first does not arrive, resend it in a minute."
    )
