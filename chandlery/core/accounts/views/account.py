"""Serves the pages for a user's own account."""

from functools import partial
from itertools import groupby

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from chandlery.contract.errors import ChandleryError
from chandlery.contract.meta import Json
from chandlery.core.accounts import queries
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.commands import members, own_account
from chandlery.core.accounts.directory import list_role_assignments
from chandlery.core.accounts.encryption import DecryptionError
from chandlery.core.accounts.forms.account import OwnNameForm
from chandlery.core.accounts.models import User
from chandlery.core.accounts.policy import Action, access_organization
from chandlery.core.accounts.sign_in.oidc import has_sso_account
from chandlery.core.accounts.views.shared import (
    ConfirmationPrompt,
    confirm_and_run,
    require_get_or_post,
)
from chandlery.core.ui.downloads import attachment_response
from chandlery.core.ui.forms import get_post_data, render_form

_KUBECONFIG_FILENAME = "chandlery.kubeconfig"
_KUBECTL_EXAMPLE = f"kubectl --kubeconfig {_KUBECONFIG_FILENAME} get managedservices"


@require_get_or_post
def index(request: HttpRequest) -> HttpResponse:
    actor = get_actor(request)
    user, form = actor.user, OwnNameForm(get_post_data(request), initial={"name": actor.user.name})
    if form.is_valid():
        own_account.rename_user(actor, form.cleaned_data["name"])
        messages.success(request, "Your name is saved.")
        return redirect(request.path)
    by_organization = groupby(list_role_assignments(user), lambda role: role.organization)
    context = {
        "organizations": [(key, list(roles)) for key, roles in by_organization],
        "second_factor": queries.has_second_factor(user),
        "second_factor_required": queries.needs_second_factor(user),
        **_recovery_codes_context(user),
        "sso": has_sso_account(user) and settings.OIDC_NAME,
        "example": f"{_KUBECTL_EXAMPLE} --all-namespaces" if user.staff_role else _KUBECTL_EXAMPLE,
    }
    return render_form(request, "people/account.html", form, context)


def _recovery_codes_context(user: User) -> Json:
    try:
        return {"codes_left": queries.recovery_codes_left(user)}
    except DecryptionError as error:
        return {"codes_problem": str(error)}


@require_POST
def download_kubeconfig(request: HttpRequest) -> HttpResponse:
    actor = get_actor(request)
    try:
        text = own_account.issue_kubeconfig(actor.origin, actor.user)
    except ChandleryError as error:
        messages.error(request, f"No kubeconfig was made. {error}")
        return redirect("people:account")
    response = attachment_response(_KUBECONFIG_FILENAME, "application/yaml")
    response.write(text)
    return response


@require_get_or_post
def revoke_kubeconfigs(request: HttpRequest) -> HttpResponse:
    prompt = ConfirmationPrompt(
        "Revoke your kubeconfigs",
        [
            "Every kubeconfig that you have downloaded stops working within ten seconds.",
            "Your roles stay, and you can download a new one at once.",
        ],
        "Revoke kubeconfigs",
        reverse("people:account"),
    )
    revoke = partial(own_account.revoke_kubeconfigs, get_actor(request))
    return confirm_and_run(request, prompt, revoke, "Your kubeconfigs are revoked.")


@require_get_or_post
def leave(request: HttpRequest, organization: str) -> HttpResponse:
    actor = get_actor(request)
    org = access_organization(actor, organization, Action.VIEW)
    if not list_role_assignments(actor.user, org):
        return redirect("people:account")
    prompt = ConfirmationPrompt(
        f"Leave {org}",
        [
            "You lose all your roles there, in the console and with kubectl.",
            "To come back, you need a new invitation.",
        ],
        "Leave organization",
        reverse("people:account"),
    )

    def leave_organization() -> None:
        members.leave(actor, org)
        # Giving up the last role ends their other sessions.
        update_session_auth_hash(request, actor.user)

    return confirm_and_run(request, prompt, leave_organization, f"You have left {org}.")
