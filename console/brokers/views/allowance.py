"""A provider's say in whether a project has brokers of its own."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse

from chandlery.contract.names import MOST_OWN_BROKERS
from chandlery.core.accounts.actor import actor_of
from chandlery.core.accounts.policy import Action, access_organization
from chandlery.core.accounts.views.shared import Question, confirming, get_or_post
from console.brokers.commands.allowance import set_own_brokers

_IF_ALLOWED = [
    f"Its admins can register up to {MOST_OWN_BROKERS} brokers, whose offerings only this project"
    " sees.",
    "The controller calls the URLs that they give: public addresses, and those in"
    " CHANDLERY_ALLOWED_NETWORKS.",
    "You can see its brokers, but neither change them nor read their credentials.",
]
_IF_WITHDRAWN = [
    "Its admins can register no more brokers, and those that it has take no new services.",
    "The services that they already run go on, and its admins can still edit and remove them.",
]


@get_or_post
def decide(request: HttpRequest, organization: str, project: str, *, allowed: bool) -> HttpResponse:
    actor = actor_of(request)
    projects = access_organization(actor, organization, Action.ADMINISTER).projects
    found = get_object_or_404(projects, namespace=project)
    back = reverse("people:project", args=[organization, project])
    if allowed:
        title, done = f"Allow {found} its own brokers", f"{found.name} may have its own brokers."
        question = Question(title, _IF_ALLOWED, "Allow own brokers", back, harmless=True)
    else:
        title = f"Withdraw own brokers from {found}"
        done = f"{found.name} may no longer have its own brokers."
        question = Question(title, _IF_WITHDRAWN, "Withdraw own brokers", back)
    return confirming(
        request, question, lambda: set_own_brokers(actor, found, allowed=allowed), done
    )
