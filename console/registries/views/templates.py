"""Writing a template as YAML, with a preview of the text as it stands."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters

from catalog.queries import Shelf
from chandlery.contract.kinds import TenantTemplate
from chandlery.contract.meta import Json
from chandlery.core.accounts.actor import actor_of
from chandlery.core.accounts.policy import Action, access_project
from chandlery.core.accounts.views.shared import get_or_post
from chandlery.core.ui.forms import posted, previewing
from console.registries import queries
from console.registries.commands import templates as commands
from console.registries.forms.row import RowForm
from console.registries.forms.template import TemplateForm
from console.registries.manifests import as_text, example_for, template_from
from console.registries.views.preview import previewed
from services.forms.objects import catching_up
from services.manifests import version_of


@sensitive_post_parameters()
@get_or_post
def new(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    """`name` is the registry's."""
    actor = actor_of(request)
    project = access_project(actor, namespace, Action.KEEP_REGISTRIES)
    example = example_for(queries.registry_named(namespace, name), Shelf.for_project(project))
    form = TemplateForm(posted(request), example)
    if form.is_valid() and not previewing(request):
        text, key = form.cleaned_data["manifest"], form.cleaned_data["request_key"]
        with form.catch_errors():
            made = commands.create(actor, namespace, name, text, key)
            messages.success(request, f"{made} is created.")
            return redirect("registries:detail", namespace, name)
    return _editor(request, form, namespace, name, None)


@sensitive_post_parameters()
@get_or_post
def edit(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    actor = actor_of(request)
    access_project(actor, namespace, Action.KEEP_REGISTRIES)
    row = queries.template_named(namespace, name)
    form = TemplateForm(posted(request), as_text(row.manifest), version_of(row.manifest))
    if form.is_valid() and not previewing(request):
        text, seen = form.cleaned_data["manifest"], form.cleaned_data["seen"]
        with catching_up(
            form, lambda: version_of(queries.template_named(namespace, name).manifest)
        ):
            commands.edit(actor, namespace, name, text, seen)
            messages.success(request, f"{name} is saved.")
            return redirect("registries:template", namespace, name)
    return _editor(request, form, namespace, row.registry_name, row.resource)


def _editor(
    request: HttpRequest,
    form: TemplateForm,
    namespace: str,
    registry_name: str,
    stored: TenantTemplate | None,
) -> HttpResponse:
    registry = queries.find_registry(namespace, registry_name)
    row_form = RowForm(request.POST if previewing(request) else None, registry)
    if not row_form.is_bound:
        # A refused save keeps the values for the preview, and does not judge them.
        row_form.initial = request.POST.dict()
    context: Json = {"form": form, "row_form": row_form, "registry": registry, "template": stored}
    if previewing(request) and form.is_valid():
        with form.catch_errors():
            text, name = form.cleaned_data["manifest"], stored.name if stored else ""
            typed = template_from(text, namespace, registry_name, name)
            context |= previewed(request, typed, row_form)
    context["count"] = queries.tenants_from(stored).count() if stored else None
    status = 422 if form.errors or row_form.errors else 200
    return render(request, "registries/editor.html", context, status=status)
