"""The pages that change a project's brokers or, without a namespace, the providers'."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.views.shared import require_get_or_post
from chandlery.core.resources.forms import ObjectRemovalForm, handle_edit_conflicts
from chandlery.core.resources.writes import spec_version
from chandlery.core.ui.errors import flash_errors
from chandlery.core.ui.forms import get_post_data, render_form
from console.brokers import queries
from console.brokers.commands import brokers as commands
from console.brokers.commands.credentials import has_console_managed_secret
from console.brokers.forms.brokers import BrokerForm
from console.brokers.labels import build_broker_context
from console.brokers.restrictions import CatalogFilter
from console.brokers.scope import BrokerScope

_FORM_TEMPLATE = "brokers/form.html"
_MAX_SERVICES_SHOWN = 10
_sensitive_credentials = sensitive_post_parameters("username", "password", "token")


@_sensitive_credentials
@require_get_or_post
def new(request: HttpRequest, namespace: str = "") -> HttpResponse:
    actor = get_actor(request)
    scope, form = BrokerScope.for_change(actor, namespace), BrokerForm(get_post_data(request))
    if form.is_valid():
        name, key = form.cleaned_data["name"], form.cleaned_data["request_key"]
        with form.catch_errors():
            commands.register(actor, namespace, name, form.to_input(), key)
            messages.success(request, f"{name} is registered.")
            return redirect(scope.url("detail", name))
    form.prompt_for_secrets_again()
    return render_form(request, _FORM_TEMPLATE, form, {"scope": scope})


@_sensitive_credentials
@require_get_or_post
def edit(request: HttpRequest, name: str, namespace: str = "") -> HttpResponse:
    actor = get_actor(request)
    scope = BrokerScope.for_change(actor, namespace)
    broker = scope.get_broker(name)
    form = BrokerForm(get_post_data(request), broker)
    if form.is_valid():
        with handle_edit_conflicts(form, lambda: spec_version(scope.get_broker(name))):
            commands.edit(actor, namespace, name, form.to_input(), form.cleaned_data["seen"])
            messages.success(request, f"{name} is saved.")
            return redirect(scope.url("detail", name))
    form.prompt_for_secrets_again()
    _, others = CatalogFilter.split_restrictions(broker.spec.catalog_restrictions)
    context = build_broker_context(broker) | {"scope": scope, "other_rules": others}
    return render_form(request, _FORM_TEMPLATE, form, context)


@require_POST
def relist(request: HttpRequest, name: str, namespace: str = "") -> HttpResponse:
    actor = get_actor(request)
    scope = BrokerScope.for_change(actor, namespace)
    with flash_errors(request):
        commands.relist(actor, namespace, name)
    return redirect(scope.url("detail", name))


@require_get_or_post
def remove(request: HttpRequest, name: str, namespace: str = "") -> HttpResponse:
    actor = get_actor(request)
    scope = BrokerScope.for_change(actor, namespace)
    row = scope.rows.filter(name=name).first()
    if request.method == "POST" and (row is None or row.resource.deleting):
        # Already removed, as after a double submit.
        return redirect(scope.url())
    broker = scope.get_broker(name)
    form = ObjectRemovalForm(get_post_data(request), name, broker.uid)
    if form.is_valid():
        uid, typed = form.cleaned_data["seen"], form.cleaned_data["confirmation"]
        with handle_edit_conflicts(form, lambda: broker.uid):
            commands.remove(actor, namespace, name, uid, typed)
            messages.success(request, f"{name} is removed.")
            return redirect(scope.url())
    context = build_broker_context(broker) | {
        "scope": scope,
        "count": queries.count_broker_services(broker),
        "services": queries.list_broker_services(broker)[:_MAX_SERVICES_SHOWN],
        "has_managed_secret": has_console_managed_secret(broker),
    }
    return render_form(request, "brokers/remove.html", form, context)
