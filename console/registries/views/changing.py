"""Creating, editing and syncing a registry."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from chandlery.contract.errors import ChandleryError
from chandlery.contract.kinds import TenantRegistry
from chandlery.core.accounts.actor import actor_of
from chandlery.core.accounts.policy import Action, access_project
from chandlery.core.accounts.views.shared import get_or_post
from chandlery.core.ui.forms import posted, render_form
from chandlery.core.ui.outcomes import in_words
from console.registries.commands import registries as commands
from console.registries.forms.registry import RegistryForm
from console.registries.queries import registry_named
from console.registries.settings import SignIn
from services.commands.writes import version_of
from services.forms.objects import ask_again, catching_up


@sensitive_post_parameters("password")
@get_or_post
def new(request: HttpRequest, namespace: str) -> HttpResponse:
    actor, form = actor_of(request), RegistryForm(posted(request))
    access_project(actor, namespace, Action.KEEP_REGISTRIES)
    if form.is_valid():
        name, key = form.cleaned_data["name"], form.cleaned_data["request_key"]
        with form.catch_errors():
            commands.create(actor, namespace, name, form.to_input(), key)
            messages.success(request, f"{name} is created.")
            return redirect("registries:detail", namespace, name)
    return _render(request, form, None)


@sensitive_post_parameters("password")
@get_or_post
def edit(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    actor = actor_of(request)
    access_project(actor, namespace, Action.KEEP_REGISTRIES)
    registry = registry_named(namespace, name)
    form = RegistryForm(posted(request), registry)
    if form.is_valid():
        with catching_up(form, lambda: version_of(registry_named(namespace, name))):
            commands.edit(actor, namespace, name, form.to_input(), form.cleaned_data["seen"])
            messages.success(request, f"{name} is saved.")
            return redirect("registries:detail", namespace, name)
    return _render(request, form, registry)


@require_POST
def sync(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    try:
        commands.sync(actor_of(request), namespace, name)
    except ChandleryError as error:
        messages.error(request, in_words(error))
    return redirect("registries:detail", namespace, name)


def _render(
    request: HttpRequest, form: RegistryForm, registry: TenantRegistry | None
) -> HttpResponse:
    if form.data.get("sign_in") == SignIn.PASSWORD:
        ask_again(form, "password")
    has_password = registry is not None and SignIn.from_registry(registry) is SignIn.PASSWORD
    context = {"registry": registry, "has_password": has_password}
    return render_form(request, "registries/form.html", form, context)
