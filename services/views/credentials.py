"""Views that create or reveal a credential, and download the CA certificate."""

from http import HTTPStatus
from urllib.parse import urlencode

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST, require_safe

from chandlery.contract.errors import ChandleryError
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.policy import Action
from chandlery.core.ui.errors import flash_errors
from chandlery.core.ui.live import is_htmx
from services.backends import get_backend
from services.commands.credentials import create_credential, reveal_credential
from services.connection_info import ca_file_name
from services.queries import access_service_or_retained
from services.views.layout import overview_context


@require_POST
def reveal(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    actor = get_actor(request)
    service = access_service_or_retained(actor, namespace, name)
    context, status = overview_context(service, request.POST), HTTPStatus.OK
    try:
        context["revealed"] = revealed = reveal_credential(
            actor, service, request.POST.get("binding", ""), request.POST.get("endpoint", "")
        )
        if connection := context.get("connection"):
            context["uri"] = connection.uri_with_ca_file(revealed.uri)
    except ChandleryError as error:
        context["reveal_error"], status = str(error), HTTPStatus.UNPROCESSABLE_ENTITY
    backend = get_backend(service)
    if not is_htmx(request):
        return render(request, backend.overview_template, context, status=status)
    context |= backend.credential_context(request.POST.get("binding", ""))
    return render(request, backend.credential_template, context, status=status)


@require_POST
def create(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    actor = get_actor(request)
    service = access_service_or_retained(actor, namespace, name)
    with flash_errors(request):
        create_credential(actor, service, request.POST.get("role", ""))
    query = {key: request.POST[key] for key in ("role", "endpoint") if key in request.POST}
    return redirect(f"{service.get_absolute_url()}?{urlencode(query)}".rstrip("?"))


@require_safe
def certificate(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    row = access_service_or_retained(get_actor(request), namespace, name, Action.CONNECT)
    if not (endpoints := row.resource.status.endpoints):
        raise Http404
    response = HttpResponse(endpoints[0].tls.ca_certificate, "application/x-pem-file")
    file_name = ca_file_name(row.resource)
    response["Content-Disposition"] = str(content_disposition_header(True, file_name))
    return response
