"""The three pages that remove tenants. Each first shows what would be deleted."""

from collections.abc import Callable

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from chandlery.contract.meta import Resource
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.policy import Action, access_project, allowed_actions
from chandlery.core.accounts.views.shared import require_get_or_post
from chandlery.core.mirror.models import Template
from chandlery.core.resources.forms import ObjectRemovalForm, handle_edit_conflicts
from chandlery.core.ui.forms import get_post_data, render_form
from console.registries import labels, queries
from console.registries.commands import registries, templates
from console.registries.specs import get_managed_secret_names


@require_get_or_post
def held_removals(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    actor, is_post = get_actor(request), request.method == "POST"
    access_project(actor, namespace, Action.KEEP_REGISTRIES if is_post else Action.VIEW)
    form = ObjectRemovalForm(get_post_data(request), name, "")
    if form.is_valid():
        token, typed = form.cleaned_data["seen"], form.cleaned_data["confirmation"]
        with form.catch_errors():
            confirmed = registries.confirm_removals(actor, namespace, name, token, typed)
            what = "Tenants that lose objects" if confirmed.objects else "Tenants to remove"
            messages.success(request, f"Confirmed. {what}: {confirmed.count}.")
            return redirect("registries:detail", namespace, name)
    registry = queries.get_registry_or_404(namespace, name)
    summary = labels.build_registry_context(registry)
    if summary["held"] is None:
        messages.success(request, "No removals are waiting.")
        return redirect("registries:detail", namespace, name)
    # The token sent is always that of the tenants on this very page.
    form.fields["seen"].initial = token = summary["held"].token
    if is_post and form.data.get("seen") != token:
        form.data = {"seen": token}
    context = summary | {
        "removal_effects": queries.list_held_removal_effects(registry, summary["held"]),
        "may_change": Action.KEEP_REGISTRIES in allowed_actions(actor, namespace),
    }
    return render_form(request, "registries/held_removals.html", form, context)


@require_get_or_post
def delete_registry(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    access_project(get_actor(request), namespace, Action.KEEP_REGISTRIES)
    existing = queries.find_registry(namespace, name)
    if request.method == "POST" and (existing is None or existing.deleting):
        return redirect("registries:list", namespace)  # Already deleted, as after a double submit.
    registry = existing or queries.get_registry_or_404(namespace, name)
    form = ObjectRemovalForm(get_post_data(request), name, registry.uid)
    if _try_delete(request, form, registry, registries.delete):
        messages.success(request, f"{name} is being deleted.")
        return redirect("registries:list", namespace)
    tenants = queries.list_registry_tenants(namespace, name)
    context = {
        "registry": registry,
        "count": tenants.count(),
        "removal_effects": queries.list_removal_effects(tenants, queries.list_templates(registry)),
        "templates": queries.list_templates(registry).count(),
        "managed_secrets": get_managed_secret_names(registry),
    }
    return render_form(request, "registries/delete.html", form, context)


@require_get_or_post
def delete_template(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    access_project(get_actor(request), namespace, Action.KEEP_REGISTRIES)
    if request.method == "POST" and not Template.objects.filter(namespace=namespace, name=name):
        return redirect("registries:list", namespace)  # Already deleted, as after a double submit.
    template = queries.get_template_or_404(namespace, name).resource
    registry = queries.find_registry(namespace, template.spec.registry_id)
    form = ObjectRemovalForm(get_post_data(request), name, template.uid)
    if _try_delete(request, form, template, templates.delete):
        messages.success(request, f"{name} is deleted.")
        if registry:
            return redirect("registries:detail", namespace, registry.name)
        return redirect("registries:list", namespace)
    tenants = queries.list_template_tenants(template)
    context = {
        "registry": registry,
        "template": template,
        "count": tenants.count(),
        "removal_effects": queries.list_removal_effects(tenants),
    }
    return render_form(request, "registries/delete.html", form, context)


def _try_delete(
    request: HttpRequest, form: ObjectRemovalForm, resource: Resource, command: Callable[..., None]
) -> bool:
    if form.is_valid():
        uid, typed = form.cleaned_data["seen"], form.cleaned_data["confirmation"]
        with handle_edit_conflicts(form, lambda: resource.uid):
            command(get_actor(request), resource.namespace, resource.name, uid, typed)
            return True
    return False
