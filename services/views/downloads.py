"""The view that downloads a service's data."""

from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from chandlery.core.accounts.actor import get_actor
from chandlery.core.ui.errors import flash_errors
from services.download_response import download_response
from services.queries import access_service_or_retained


@require_POST
def download(request: HttpRequest, namespace: str, name: str) -> HttpResponseBase:
    service = access_service_or_retained(get_actor(request), namespace, name)
    with flash_errors(request):
        return download_response(request, service)
    if service.resource.status.dump_format and not service.retained:
        return redirect("services:backups", namespace, name)
    return redirect(service)
