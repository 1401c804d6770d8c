"""The three ways in which a person removes tenants. Each says first what would go."""

from collections.abc import Callable

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from chandlery.contract.meta import Resource
from chandlery.core.accounts.actor import actor_of
from chandlery.core.accounts.policy import Action, access_project, allowed
from chandlery.core.accounts.views.shared import get_or_post
from chandlery.core.mirror.models import Template
from chandlery.core.ui.forms import posted, render_form
from console.registries import queries, wording
from console.registries.commands import registries, templates
from console.registries.settings import own_secrets_of
from services.forms.objects import RemovalForm, catching_up


@get_or_post
def held(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    actor, sent = actor_of(request), request.method == "POST"
    access_project(actor, namespace, Action.KEEP_REGISTRIES if sent else Action.VIEW)
    form = RemovalForm(posted(request), name, "")
    if form.is_valid():
        token, typed = form.cleaned_data["seen"], form.cleaned_data["confirmation"]
        with form.catch_errors():
            confirmed = registries.confirm_removals(actor, namespace, name, token, typed)
            what = "Tenants that lose objects" if confirmed.objects else "Tenants to remove"
            messages.success(request, f"Confirmed. {what}: {confirmed.count}.")
            return redirect("registries:detail", namespace, name)
    registry = queries.registry_named(namespace, name)
    described = wording.of_registry(registry)
    if described["held"] is None:
        messages.success(request, "No removals are waiting.")
        return redirect("registries:detail", namespace, name)
    # The token sent is always that of the tenants on this very page.
    form.fields["seen"].initial = token = described["held"].token
    if sent and form.data.get("seen") != token:
        form.data = {"seen": token}
    context = described | {
        "fates": queries.held_fates(registry, described["held"]),
        "may_change": Action.KEEP_REGISTRIES in allowed(actor, namespace),
    }
    return render_form(request, "registries/held.html", form, context)


@get_or_post
def delete_registry(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    access_project(actor_of(request), namespace, Action.KEEP_REGISTRIES)
    found = queries.find_registry(namespace, name)
    if request.method == "POST" and (found is None or found.deleting):
        return redirect("registries:list", namespace)  # As when the form is sent twice.
    registry = found or queries.registry_named(namespace, name)
    form = RemovalForm(posted(request), name, registry.uid)
    if _deleted(request, form, registry, registries.delete):
        messages.success(request, f"{name} is being deleted.")
        return redirect("registries:list", namespace)
    tenants = queries.tenants_of(namespace, name)
    context = {
        "registry": registry,
        "count": tenants.count(),
        "fates": queries.fates_of(tenants, queries.templates_of(registry)),
        "templates": queries.templates_of(registry).count(),
        "own_secrets": own_secrets_of(registry),
    }
    return render_form(request, "registries/delete.html", form, context)


@get_or_post
def delete_template(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    access_project(actor_of(request), namespace, Action.KEEP_REGISTRIES)
    if request.method == "POST" and not Template.objects.filter(namespace=namespace, name=name):
        return redirect("registries:list", namespace)  # As when the form is sent twice.
    template = queries.template_named(namespace, name).resource
    registry = queries.find_registry(namespace, template.spec.registry_id)
    form = RemovalForm(posted(request), name, template.uid)
    if _deleted(request, form, template, templates.delete):
        messages.success(request, f"{name} is deleted.")
        if registry:
            return redirect("registries:detail", namespace, registry.name)
        return redirect("registries:list", namespace)
    tenants = queries.tenants_from(template)
    context = {
        "registry": registry,
        "template": template,
        "count": tenants.count(),
        "fates": queries.fates_of(tenants),
    }
    return render_form(request, "registries/delete.html", form, context)


def _deleted(
    request: HttpRequest, form: RemovalForm, shown: Resource, command: Callable[..., None]
) -> bool:
    if form.is_valid():
        uid, typed = form.cleaned_data["seen"], form.cleaned_data["confirmation"]
        with catching_up(form, lambda: shown.uid):
            command(actor_of(request), shown.namespace, shown.name, uid, typed)
            return True
    return False
