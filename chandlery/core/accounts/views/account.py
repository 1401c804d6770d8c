"""One's own account."""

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
from chandlery.core.accounts.actor import actor_of
from chandlery.core.accounts.commands import members, own
from chandlery.core.accounts.directory import holdings
from chandlery.core.accounts.forms.account import OwnNameForm
from chandlery.core.accounts.models import User
from chandlery.core.accounts.policy import Action, access_organization
from chandlery.core.accounts.sealing import DecryptionError
from chandlery.core.accounts.sign_in.oidc import is_linked
from chandlery.core.accounts.views.shared import Question, confirming, get_or_post
from chandlery.core.ui.forms import posted, render_form
from chandlery.core.ui.spreadsheet import download

_FILE = "chandlery.kubeconfig"
_EXAMPLE = f"kubectl --kubeconfig {_FILE} get managedservices"


@get_or_post
def index(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    user, form = actor.user, OwnNameForm(posted(request), initial={"name": actor.user.name})
    if form.is_valid():
        own.rename(actor, form.cleaned_data["name"])
        messages.success(request, "Your name is saved.")
        return redirect(request.path)
    by_organization = groupby(holdings(user), lambda each: each.organization)
    context = {
        "organizations": [(key, list(roles)) for key, roles in by_organization],
        "second_factor": queries.has_second_factor(user),
        "second_factor_required": queries.needs_second_factor(user),
        **_recovery_codes(user),
        "sso": is_linked(user) and settings.OIDC_NAME,
        "example": f"{_EXAMPLE} --all-namespaces" if user.staff_role else _EXAMPLE,
    }
    return render_form(request, "people/account.html", form, context)


def _recovery_codes(user: User) -> Json:
    try:
        return {"codes_left": queries.recovery_codes_left(user)}
    except DecryptionError as error:
        return {"codes_problem": str(error)}


@require_POST
def kubeconfig(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    try:
        text = own.issue_kubeconfig(actor.origin, actor.user)
    except ChandleryError as error:
        messages.error(request, f"No kubeconfig was made. {error}")
        return redirect("people:account")
    response = download(_FILE, "application/yaml")
    response.write(text)
    return response


@get_or_post
def revoke_kubeconfigs(request: HttpRequest) -> HttpResponse:
    question = Question(
        "Revoke your kubeconfigs",
        [
            "Every kubeconfig that you have downloaded stops working within ten seconds.",
            "Your roles stay, and you can download a new one at once.",
        ],
        "Revoke kubeconfigs",
        reverse("people:account"),
    )
    return confirming(
        request,
        question,
        lambda: own.revoke_kubeconfigs(actor_of(request)),
        "Your kubeconfigs are revoked.",
    )


@get_or_post
def leave(request: HttpRequest, organization: str) -> HttpResponse:
    actor = actor_of(request)
    found = access_organization(actor, organization, Action.VIEW)
    if not holdings(actor.user, found):
        return redirect("people:account")
    question = Question(
        f"Leave {found}",
        [
            "You lose all your roles there, in the console and with kubectl.",
            "To come back, you need a new invitation.",
        ],
        "Leave organization",
        reverse("people:account"),
    )

    def leave_organization() -> None:
        members.leave(actor, found)
        # Giving up the last role ends their other sessions.
        update_session_auth_hash(request, actor.user)

    return confirming(request, question, leave_organization, f"You have left {found}.")
