"""What the pages about people have in common."""

from collections.abc import Callable
from dataclasses import dataclass

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods

from chandlery.contract.meta import Json
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.directory import invitations_to
from chandlery.core.accounts.letters import link_to_show
from chandlery.core.accounts.mail import mail_folder
from chandlery.core.accounts.models import Organization
from chandlery.core.accounts.policy import Action, allowed, allowed_in, to_invite
from chandlery.core.ui.forms import Form, posted, render_form

get_or_post = require_http_methods(["GET", "POST"])


@dataclass(frozen=True)
class Question:
    title: str
    consequences: list[str]
    button_label: str
    back_url: str
    harmless: bool = False


def confirming(
    request: HttpRequest, question: Question, command: Callable[[], None], done: str
) -> HttpResponse:
    form = Form(posted(request))
    if form.is_valid():
        with form.catch_errors():
            command()
            messages.success(request, done)
            return redirect(question.back_url)
    return render_form(request, "people/confirm.html", form, {"question": question})


def about(actor: Actor, organization: Organization, tab: str = "") -> Json:
    return {"organization": organization, "tab": tab, "may": allowed_in(actor, organization.slug)}


def searched(request: HttpRequest) -> str:
    return request.GET.get("q", "").replace("\0", "").strip()[:200]


def pending(actor: Actor, organization: Organization | None) -> Json:
    """The open invitations to an organization, or to the staff."""
    invitations = invitations_to(organization)
    letters = [each.letter for each in invitations]
    may_invite = (
        to_invite(organization) in allowed_in(actor, organization.slug)
        if organization
        else Action.ADMINISTER in allowed(actor)
    )
    shows_links = may_invite and bool(mail_folder())
    return {
        "invitations": [
            (each, link_to_show(each) if shows_links and not each.expired else "")
            for each in invitations
        ],
        "may_invite": may_invite,
        "mail_is_filed": bool(mail_folder()),
        "mail_state": [(each.pk, each.sent_at, each.problem, each.due_at) for each in letters],
        "sending": any(not (each.sent_at or each.problem) for each in letters),
    }


def report_invitation(email: str, *, queued: bool = True) -> str:
    """Says what became of an invitation that was just made or resent."""
    if mail_folder():
        return f"No mail server is set up, so give {email} the link under Open invitations."
    if queued:
        return f"An invitation is on its way to {email}."
    return (
        f"No second mail was sent: {email} was invited less than a minute ago."
        " If the first does not arrive, resend it in a minute."
    )
