"""What the pages about people have in common."""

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
    request: HttpRequest, question: ConfirmationPrompt, command: Callable[[], None], done: str
) -> HttpResponse:
    form = Form(get_post_data(request))
    if form.is_valid():
        with form.catch_errors():
            command()
            messages.success(request, done)
            return redirect(question.back_url)
    return render_form(request, "people/confirm.html", form, {"question": question})


def organization_context(actor: Actor, organization: Organization, tab: str = "") -> Json:
    return {
        "organization": organization,
        "tab": tab,
        "may": allowed_organization_actions(actor, organization.slug),
    }


def get_search_text(request: HttpRequest) -> str:
    return request.GET.get("q", "").replace("\0", "").strip()[:200]


def pending_invitations_context(actor: Actor, organization: Organization | None) -> Json:
    """The open invitations to an organization, or to the staff."""
    invitations = list_invitations(organization)
    queued_emails = [each.queued_email for each in invitations]
    may_invite = (
        required_invite_action(organization)
        in allowed_organization_actions(actor, organization.slug)
        if organization
        else Action.ADMINISTER in allowed_actions(actor)
    )
    shows_links = may_invite and bool(get_mail_folder())
    return {
        "invitations": [
            (each, shareable_invitation_link(each) if shows_links and not each.expired else "")
            for each in invitations
        ],
        "may_invite": may_invite,
        "mail_is_filed": bool(get_mail_folder()),
        "mail_state": [
            (each.pk, each.sent_at, each.last_error, each.due_at) for each in queued_emails
        ],
        "sending": any(not (each.sent_at or each.last_error) for each in queued_emails),
    }


def invitation_sent_message(email: str, *, queued: bool = True) -> str:
    """Says what became of an invitation that was just made or resent."""
    if get_mail_folder():
        return f"No mail server is set up, so give {email} the link under Open invitations."
    if queued:
        return f"An invitation is on its way to {email}."
    return (
        f"No second mail was sent: {email} was invited less than a minute ago."
        " If the first does not arrive, resend it in a minute."
    )
