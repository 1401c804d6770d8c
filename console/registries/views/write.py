"""The pages that create, edit and sync a registry."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from chandlery.contract.kinds import TenantRegistry
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.policy import Action, access_project
from chandlery.core.accounts.views.shared import require_get_or_post
from chandlery.core.resources.forms import handle_edit_conflicts, require_secret_again
from chandlery.core.resources.writes import spec_version
from chandlery.core.ui.errors import flash_errors
from chandlery.core.ui.forms import get_post_data, render_form
from console.registries.commands import registries as commands
from console.registries.forms.registry import RegistryForm
from console.registries.queries import get_registry_or_404
from console.registries.specs import RegistryAuthMethod


@sensitive_post_parameters("password")
@require_get_or_post
def new(request: HttpRequest, namespace: str) -> HttpResponse:
    actor, form = get_actor(request), RegistryForm(get_post_data(request))
    access_project(actor, namespace, Action.KEEP_REGISTRIES)
    if form.is_valid():
        name, key = form.cleaned_data["name"], form.cleaned_data["request_key"]
        with form.catch_errors():
            commands.create(actor, namespace, name, form.to_input(), key)
            messages.success(request, f"{name} is created.")
            return redirect("registries:detail", namespace, name)
    return _render_registry_form(request, form, None)


@sensitive_post_parameters("password")
@require_get_or_post
def edit(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    actor = get_actor(request)
    access_project(actor, namespace, Action.KEEP_REGISTRIES)
    registry = get_registry_or_404(namespace, name)
    form = RegistryForm(get_post_data(request), registry)
    if form.is_valid():
        with handle_edit_conflicts(
            form, lambda: spec_version(get_registry_or_404(namespace, name))
        ):
            commands.edit(actor, namespace, name, form.to_input(), form.cleaned_data["seen"])
            messages.success(request, f"{name} is saved.")
            return redirect("registries:detail", namespace, name)
    return _render_registry_form(request, form, registry)


@require_POST
def sync(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    with flash_errors(request):
        commands.sync(get_actor(request), namespace, name)
    return redirect("registries:detail", namespace, name)


def _render_registry_form(
    request: HttpRequest, form: RegistryForm, registry: TenantRegistry | None
) -> HttpResponse:
    if form.data.get("sign_in") == RegistryAuthMethod.PASSWORD:
        require_secret_again(form, "password")
    method = RegistryAuthMethod.from_registry(registry) if registry else None
    context = {"registry": registry, "has_password": method is RegistryAuthMethod.PASSWORD}
    return render_form(request, "registries/form.html", form, context)
