"""Serves the pages that list, edit and remove an organization's members."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_safe

from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.commands.members import remove_member, set_roles
from chandlery.core.accounts.directory import list_role_assignments, prefetch_roles, search_users
from chandlery.core.accounts.forms.roles import PROJECT_ROLE_OPTIONS, MemberForm
from chandlery.core.accounts.policy import Action, access_organization
from chandlery.core.accounts.queries import organization_users
from chandlery.core.accounts.views.shared import (
    ConfirmationPrompt,
    confirm_and_run,
    get_search_text,
    organization_context,
    pending_invitations_context,
    require_get_or_post,
)
from chandlery.core.ui.forms import get_post_data, render_form
from chandlery.core.ui.live import render_live
from chandlery.core.ui.paging import get_page


@require_safe
def index(request: HttpRequest, organization: str) -> HttpResponse:
    actor, text = get_actor(request), get_search_text(request)
    org = access_organization(actor, organization, Action.SEE_PEOPLE)
    people = prefetch_roles(search_users(organization_users(org), text))
    page = get_page(request, people)
    rows = [(user, list_role_assignments(user, org)) for user in page]
    context = organization_context(actor, org, "people") | pending_invitations_context(actor, org)
    context |= {"rows": rows, "page": page, "text": text, "has_admin": org.admins.exists()}
    state = (rows, text, context["mail_state"])
    return render_live(
        request, "people/members.html", state, lambda: context, busy=context["sending"]
    )


@require_get_or_post
def detail(request: HttpRequest, organization: str, identity: str) -> HttpResponse:
    actor = get_actor(request)
    org = access_organization(actor, organization, Action.GOVERN)
    person = get_object_or_404(organization_users(org), identity=identity)
    form = MemberForm(org, person, get_post_data(request))
    if form.is_valid():
        with form.catch_errors():
            set_roles(actor, org, person, form.changed_roles(), admin=form.changed_admin())
            messages.success(request, f"The roles of {person} are saved.")
            still_admin = org.admins.contains(actor.user)
            return redirect("people:members", organization) if still_admin else redirect("home")
    context = organization_context(actor, org) | {
        "person": person,
        "roles": PROJECT_ROLE_OPTIONS.values(),
        "from_groups": any(role.from_group for role in list_role_assignments(person, org)),
    }
    return render_form(request, "people/member.html", form, context)


@require_get_or_post
def remove(request: HttpRequest, organization: str, identity: str) -> HttpResponse:
    actor = get_actor(request)
    org = access_organization(actor, organization, Action.GOVERN)
    # A resubmitted form finds the member already removed.
    if request.method == "POST" and not organization_users(org).filter(identity=identity).exists():
        return redirect("people:members", organization)
    person = get_object_or_404(organization_users(org), identity=identity)
    if person == actor.user:
        return redirect("people:leave", organization)
    prompt = ConfirmationPrompt(
        f"Remove {person} from {org}",
        [
            f"{person.email} loses every role here at once, in the console and with kubectl.",
            "Invitations that they sent are withdrawn. Project tokens that they made are revoked.",
            "Database passwords that they have read go on working until you change them.",
            "Webhooks whose URL they entered are paused, until someone else resumes them.",
        ],
        "Remove from organization",
        reverse("people:members", args=[organization]),
    )
    return confirm_and_run(
        request, prompt, lambda: remove_member(actor, org, person), f"{person} is removed."
    )
