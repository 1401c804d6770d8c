"""Changing a project's brokers and, without a namespace, the providers'."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from chandlery.contract.errors import ChandleryError
from chandlery.core.accounts.actor import actor_of
from chandlery.core.accounts.views.shared import get_or_post
from chandlery.core.ui.forms import posted, render_form
from chandlery.core.ui.outcomes import in_words
from console.brokers import queries
from console.brokers.commands import brokers as commands
from console.brokers.commands.credentials import is_console_made
from console.brokers.forms.brokers import BrokerForm
from console.brokers.restrictions import Offered
from console.brokers.scope import Scope
from console.brokers.views.reading import described
from services.commands.writes import version_of
from services.forms.objects import RemovalForm, catching_up

_FORM = "brokers/form.html"
_SERVICES_SHOWN = 10
_with_credentials = sensitive_post_parameters("username", "password", "token")


@_with_credentials
@get_or_post
def new(request: HttpRequest, namespace: str = "") -> HttpResponse:
    actor = actor_of(request)
    scope, form = Scope.for_change(actor, namespace), BrokerForm(posted(request))
    if form.is_valid():
        name, key = form.cleaned_data["name"], form.cleaned_data["request_key"]
        with form.catch_errors():
            commands.register(actor, namespace, name, form.to_input(), key)
            messages.success(request, f"{name} is registered.")
            return redirect(scope.url("detail", name))
    form.prompt_for_secrets_again()
    return render_form(request, _FORM, form, {"scope": scope})


@_with_credentials
@get_or_post
def edit(request: HttpRequest, name: str, namespace: str = "") -> HttpResponse:
    actor = actor_of(request)
    scope = Scope.for_change(actor, namespace)
    broker = scope.get_broker(name)
    form = BrokerForm(posted(request), broker)
    if form.is_valid():
        with catching_up(form, lambda: version_of(scope.get_broker(name))):
            commands.edit(actor, namespace, name, form.to_input(), form.cleaned_data["seen"])
            messages.success(request, f"{name} is saved.")
            return redirect(scope.url("detail", name))
    form.prompt_for_secrets_again()
    _, others = Offered.split_restrictions(broker.spec.catalog_restrictions)
    return render_form(request, _FORM, form, described(broker) | {"scope": scope, "others": others})


@require_POST
def relist(request: HttpRequest, name: str, namespace: str = "") -> HttpResponse:
    actor = actor_of(request)
    scope = Scope.for_change(actor, namespace)
    try:
        commands.relist(actor, namespace, name)
    except ChandleryError as error:
        messages.error(request, in_words(error))
    return redirect(scope.url("detail", name))


@get_or_post
def remove(request: HttpRequest, name: str, namespace: str = "") -> HttpResponse:
    actor = actor_of(request)
    scope = Scope.for_change(actor, namespace)
    row = scope.rows.filter(name=name).first()
    if request.method == "POST" and (row is None or row.resource.deleting):
        # As when the form is sent twice.
        return redirect(scope.url())
    broker = scope.get_broker(name)
    form = RemovalForm(posted(request), name, broker.uid)
    if form.is_valid():
        uid, typed = form.cleaned_data["seen"], form.cleaned_data["confirmation"]
        with catching_up(form, lambda: broker.uid):
            commands.remove(actor, namespace, name, uid, typed)
            messages.success(request, f"{name} is removed.")
            return redirect(scope.url())
    context = described(broker) | {
        "scope": scope,
        "count": queries.service_count(broker),
        "services": queries.services_of(broker)[:_SERVICES_SHOWN],
        "console_made": is_console_made(broker),
    }
    return render_form(request, "brokers/remove.html", form, context)
