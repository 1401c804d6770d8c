"""The page that previews a template for one row. Values are posted, so no URL holds them."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.debug import sensitive_post_parameters

from chandlery.contract.kinds import TenantTemplate
from chandlery.contract.meta import Json
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.policy import access_project
from chandlery.core.accounts.views.shared import require_get_or_post
from chandlery.core.ui.forms import get_post_data
from console.registries import queries
from console.registries.commands.rows import reveal_row
from console.registries.forms.row import PreviewRowForm
from console.registries.preview import build_preview


@sensitive_post_parameters()
@require_get_or_post
def preview_template(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    access_project(get_actor(request), namespace)
    template = queries.get_template_or_404(namespace, name).resource
    registry = queries.find_registry(namespace, template.spec.registry_id)
    form = PreviewRowForm(get_post_data(request), registry)
    context = {"registry": registry, "template": template, "row_form": form}
    context |= build_preview_context(request, template, form)
    return render(request, "registries/preview.html", context, status=422 if form.errors else 200)


def build_preview_context(
    request: HttpRequest, template: TenantTemplate, form: PreviewRowForm
) -> Json:
    """Returns the preview's context, or nothing if it fails, with the errors on the form."""
    if form.is_valid():
        with form.catch_errors():
            if form.cleaned_data["source"] == "tenant":
                where = template.namespace, template.spec.registry_id
                row = reveal_row(get_actor(request), *where, form.cleaned_data["tenant"].lower())
            else:
                row = form.to_row()
            return {"rendered": build_preview(template, row), "row_id": row.uid}
    return {}
