"""Serves the staff's pages for listing and managing all accounts."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_safe

from chandlery.contract.meta import Json
from chandlery.core.accounts import directory
from chandlery.core.accounts.actor import Actor, get_actor
from chandlery.core.accounts.commands import users
from chandlery.core.accounts.forms.roles import StaffRoleForm
from chandlery.core.accounts.models import User
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.accounts.queries import human_users
from chandlery.core.accounts.sign_in.oidc import has_sso_account
from chandlery.core.accounts.views.shared import (
    ConfirmationPrompt,
    confirm_and_run,
    get_search_text,
    pending_invitations_context,
    require_get_or_post,
)
from chandlery.core.ui.forms import get_post_data, render_form
from chandlery.core.ui.live import render_live
from chandlery.core.ui.paging import get_page


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    actor, text, kind = get_actor(request), get_search_text(request), request.GET.get("kind", "")
    authorize(actor, Action.OVERSEE)
    people = directory.prefetch_roles(directory.search_users(human_users(), text, kind))
    page = get_page(request, people)
    rows = [(user, directory.list_role_assignments(user)) for user in page]
    context: Json = pending_invitations_context(actor, None) | {
        "rows": rows,
        "page": page,
        "text": text,
        "kind": kind,
        "kinds": {key: label for key, (label, _) in directory.USER_FILTERS.items()},
    }
    state = (rows, text, kind, context["mail_state"])
    return render_live(
        request, "people/staff.html", state, lambda: context, busy=context["sending"]
    )


@require_get_or_post
def user_detail(request: HttpRequest, identity: str) -> HttpResponse:
    actor, data = get_actor(request), get_post_data(request)
    user = _access_user(actor, identity, Action.OVERSEE if data is None else Action.ADMINISTER)
    form = StaffRoleForm(data, initial={"role": user.staff_role or "none"})
    if form.is_valid():
        with form.catch_errors():
            users.set_staff_role(actor, user, form.cleaned_data["role"])
            messages.success(request, f"The role of {user} is saved.")
            return redirect("home" if user == actor.user else request.path)
    context = {
        "person": user,
        "assignments": directory.list_role_assignments(user),
        "sso": has_sso_account(user),
    }
    return render_form(request, "people/person.html", form, context)


@require_get_or_post
def deactivate(request: HttpRequest, identity: str) -> HttpResponse:
    actor = get_actor(request)
    user = _access_user(actor, identity, Action.ADMINISTER)
    consequences = [
        f"{user.email} is signed out everywhere, and cannot sign in.",
        "This person's kubeconfigs, and every API token that they made, stop working for good.",
        "Invitations that they sent are withdrawn, and webhooks whose URL they entered are paused.",
        "Their roles are remembered, and come back if you reactivate them.",
    ]
    prompt = ConfirmationPrompt(
        f"Deactivate {user}", consequences, "Deactivate account", _user_url(user)
    )
    return confirm_and_run(
        request, prompt, lambda: users.deactivate(actor, user), f"{user} is deactivated."
    )


@require_get_or_post
def reactivate(request: HttpRequest, identity: str) -> HttpResponse:
    actor = get_actor(request)
    user = _access_user(actor, identity, Action.ADMINISTER)
    consequences = [
        f"{user.email} can sign in again, with the roles that they had.",
        "They need a new kubeconfig and new tokens.",
    ]
    prompt = ConfirmationPrompt(
        f"Reactivate {user}", consequences, "Reactivate account", _user_url(user), harmless=True
    )
    return confirm_and_run(
        request, prompt, lambda: users.reactivate(actor, user), f"{user} is active again."
    )


@require_get_or_post
def reset_second_factor(request: HttpRequest, identity: str) -> HttpResponse:
    actor = get_actor(request)
    user = _access_user(actor, identity, Action.ADMINISTER)
    consequences = [
        f"Make sure that it was really {user.email} who asked for this.",
        "This person is signed out. Their app, recovery codes, kubeconfigs and tokens end.",
        "They can then sign in without a code, and set up a new second factor.",
    ]
    prompt = ConfirmationPrompt(
        f"Reset the second factor of {user}", consequences, "Reset second factor", _user_url(user)
    )

    def reset() -> None:
        if not users.reset_second_factor(actor, user):
            messages.error(request, users.KUBECONFIGS_NOT_REVOKED_MESSAGE)

    return confirm_and_run(request, prompt, reset, f"The second factor of {user} is reset.")


def _access_user(actor: Actor, identity: str, action: Action) -> User:
    authorize(actor, action)
    return get_object_or_404(directory.prefetch_roles(human_users()), identity=identity)


def _user_url(user: User) -> str:
    return reverse("people:person", args=[user.identity])
