"""The page on which a provider allows or forbids a project's own brokers."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from chandlery.contract.names import MAX_PROJECT_BROKERS
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.policy import Action, access_organization
from chandlery.core.accounts.views.shared import (
    ConfirmationPrompt,
    confirm_and_run,
    require_get_or_post,
)
from console.brokers.commands.project_access import set_own_brokers_allowed

_ALLOW_CONSEQUENCES = [
    f"The project's admins can register up to {MAX_PROJECT_BROKERS} brokers, whose offerings only"
    " this project sees.",
    "The controller calls the URLs that they give: public addresses, and those in"
    " CHANDLERY_ALLOWED_NETWORKS.",
    "You can see its brokers, but neither change them nor read their credentials.",
]
_WITHDRAW_CONSEQUENCES = [
    "The project can register no more brokers, and its existing ones take no new services.",
    "The services that they already run go on, and its admins can still edit and remove them.",
]


@require_get_or_post
def set_allowed(
    request: HttpRequest, organization: str, project: str, *, allowed: bool
) -> HttpResponse:
    actor = get_actor(request)
    projects = access_organization(actor, organization, Action.ADMINISTER).projects
    target = get_object_or_404(projects, namespace=project)
    back = reverse("people:project", args=[organization, project])
    if allowed:
        title, done = f"Allow {target} its own brokers", f"{target.name} may have its own brokers."
        question = ConfirmationPrompt(
            title, _ALLOW_CONSEQUENCES, "Allow own brokers", back, harmless=True
        )
    else:
        title = f"Withdraw own brokers from {target}"
        done = f"{target.name} may no longer have its own brokers."
        question = ConfirmationPrompt(title, _WITHDRAW_CONSEQUENCES, "Withdraw own brokers", back)
    return confirm_and_run(
        request, question, lambda: set_own_brokers_allowed(actor, target, allowed=allowed), done
    )
