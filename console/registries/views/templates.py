"""The YAML editor for templates, with a preview of the unsaved text."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters

from catalog.project_catalog import ProjectCatalog
from chandlery.contract.kinds import TenantTemplate
from chandlery.contract.meta import Json
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.policy import Action, access_project
from chandlery.core.accounts.views.shared import require_get_or_post
from chandlery.core.resources.forms import handle_edit_conflicts
from chandlery.core.ui.forms import get_post_data, is_preview_request
from console.registries import queries
from console.registries.commands import templates as commands
from console.registries.forms.row import PreviewRowForm
from console.registries.forms.template import TemplateForm
from console.registries.manifests import (
    build_example_yaml,
    format_template_yaml,
    parse_template_yaml,
)
from console.registries.views.preview import build_preview_context
from services.manifests import manifest_version


@sensitive_post_parameters()
@require_get_or_post
def new(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    """Adds a template to the registry called `name`."""
    actor = get_actor(request)
    project = access_project(actor, namespace, Action.KEEP_REGISTRIES)
    registry = queries.get_registry_or_404(namespace, name)
    example = build_example_yaml(registry, ProjectCatalog.for_project(project))
    form = TemplateForm(get_post_data(request), example)
    if form.is_valid() and not is_preview_request(request):
        text, key = form.cleaned_data["manifest"], form.cleaned_data["request_key"]
        with form.catch_errors():
            template_name = commands.create(actor, namespace, name, text, key)
            messages.success(request, f"{template_name} is created.")
            return redirect("registries:detail", namespace, name)
    return _render_editor(request, form, namespace, name, None)


@sensitive_post_parameters()
@require_get_or_post
def edit(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    actor = get_actor(request)
    access_project(actor, namespace, Action.KEEP_REGISTRIES)
    row = queries.get_template_or_404(namespace, name)
    form = TemplateForm(
        get_post_data(request), format_template_yaml(row.manifest), manifest_version(row.manifest)
    )
    if form.is_valid() and not is_preview_request(request):
        text, version = form.cleaned_data["manifest"], form.cleaned_data["seen"]
        with handle_edit_conflicts(
            form, lambda: manifest_version(queries.get_template_or_404(namespace, name).manifest)
        ):
            commands.edit(actor, namespace, name, text, version)
            messages.success(request, f"{name} is saved.")
            return redirect("registries:template", namespace, name)
    return _render_editor(request, form, namespace, row.registry_name, row.resource)


def _render_editor(
    request: HttpRequest,
    form: TemplateForm,
    namespace: str,
    registry_name: str,
    stored: TenantTemplate | None,
) -> HttpResponse:
    registry = queries.find_registry(namespace, registry_name)
    row_form = PreviewRowForm(request.POST if is_preview_request(request) else None, registry)
    if not row_form.is_bound:
        # A refused save keeps the values for the preview, and does not validate them.
        row_form.initial = request.POST.dict()
    context: Json = {"form": form, "row_form": row_form, "registry": registry, "template": stored}
    if is_preview_request(request) and form.is_valid():
        with form.catch_errors():
            text, name = form.cleaned_data["manifest"], stored.name if stored else ""
            template = parse_template_yaml(text, namespace, registry_name, name)
            context |= build_preview_context(request, template, row_form)
    context["count"] = queries.list_template_tenants(stored).count() if stored else None
    status = 422 if form.errors or row_form.errors else 200
    return render(request, "registries/editor.html", context, status=status)
