"""Views that delete a service, or reclaim a frozen one."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods, require_POST

from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.policy import Action
from chandlery.core.ui.errors import flash_errors
from chandlery.core.ui.forms import get_next_url, get_post_data, render_form
from services.backends import get_backend
from services.commands.lifecycle import clear_frozen, delete_service
from services.forms.lifecycle import DeleteServiceForm
from services.queries import access_service
from services.views.layout import header_context


@require_http_methods(["GET", "POST"])
def delete(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    actor = get_actor(request)
    service = access_service(actor, namespace, name, Action.MANAGE)
    backend = get_backend(service)
    form = DeleteServiceForm(backend, get_post_data(request))
    if form.is_valid():
        policy, typed_name = form.cleaned_data["deletion_policy"], form.cleaned_data["confirmation"]
        with form.catch_errors():
            delete_service(actor, service, form.expected_version(), policy, typed_name)
            if (message := backend.deletion_message(policy)) is None:
                return redirect(service)
            messages.success(request, message)
            return redirect("services:list", namespace)
        form.refresh_generation(service.resource)
    return render_form(request, "services/delete.html", form, header_context(service, "settings"))


@require_POST
def reclaim(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    actor = get_actor(request)
    service = access_service(actor, namespace, name, Action.ADOPT)
    with flash_errors(request):
        clear_frozen(actor, service, request.POST.get("uid", ""))
        messages.success(request, "Asked the controller to clear Frozen.")
    return redirect(get_next_url(request, service.get_absolute_url()))
