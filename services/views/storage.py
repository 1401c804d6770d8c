"""The view that starts a clean-up of a service whose storage is blocked."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.policy import Action
from chandlery.core.ui.errors import flash_errors
from services.commands.storage import request_cleanup
from services.queries import access_service


@require_POST
def clean_up(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    actor = get_actor(request)
    service = access_service(actor, namespace, name, Action.OPERATE)
    with flash_errors(request):
        request_cleanup(actor, service)
    return redirect(service)
