"""The pages that only a broker's services have."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from catalog.project_catalog import ProjectCatalog
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.policy import Action, access_project
from chandlery.core.ui.errors import flash_errors
from chandlery.core.ui.forms import get_post_data, render_form
from chandlery.core.ui.live import is_htmx
from services.commands.create import create_service
from services.commands.edits import retry_brokered_service
from services.commands.lifecycle import abandon_service
from services.forms.brokered import AbandonForm
from services.forms.order import OrderForm
from services.queries import access_service
from services.views.layout import header_context

_ORDER_TEMPLATE = "services/brokered/order.html"


@require_http_methods(["GET", "POST"])
def order(request: HttpRequest, namespace: str, plan: str) -> HttpResponse:
    actor = get_actor(request)
    catalog = ProjectCatalog.for_project(access_project(actor, namespace, Action.MANAGE))
    if (offer := catalog.get_brokered_offer(plan)) is None:
        if request.method == "GET":
            raise Http404
        messages.error(request, "That plan is no longer offered. Choose another.")
        return redirect("catalog:index", namespace)
    form, context = OrderForm(catalog, offer, get_post_data(request)), {"project": catalog.project}
    valid = form.is_valid()
    if is_htmx(request):
        return render(request, f"{_ORDER_TEMPLATE}#summary", context | {"form": form})
    if valid and form.new_service:
        with form.catch_errors():
            service = create_service(actor, form.new_service, form.cleaned_data["request_key"])
            return redirect(service)
    return render_form(request, _ORDER_TEMPLATE, form, context)


@require_POST
def retry(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    actor = get_actor(request)
    service = access_service(actor, namespace, name, Action.MANAGE)
    with flash_errors(request):
        retry_brokered_service(actor, service, request.POST.get("version", ""))
    return redirect(service)


@require_http_methods(["GET", "POST"])
def abandon(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    actor = get_actor(request)
    service = access_service(actor, namespace, name, Action.ADOPT)
    form = AbandonForm(service, get_post_data(request))
    if form.is_valid():
        values = form.cleaned_data
        with form.catch_errors():
            abandon_service(actor, service, values["uid"], values["confirmation"])
            messages.success(request, f"Abandoning {name}. Its broker may still have it.")
            return redirect("services:fleet")
    context = header_context(service, "support")
    return render_form(request, "services/brokered/abandon.html", form, context)
