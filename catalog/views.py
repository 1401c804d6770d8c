from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from accounts.actor import actor_of
from accounts.policy import access_project
from catalog.queries import families


@require_safe
def index(request: HttpRequest, namespace: str) -> HttpResponse:
    project = access_project(actor_of(request), namespace)
    return render(
        request, "catalog/index.html", {"project": project, "families": families(project)}
    )
