"""What a template renders for one row. Values are posted, so that no address holds them."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.debug import sensitive_post_parameters

from chandlery.contract.kinds import TenantTemplate
from chandlery.contract.meta import Json
from chandlery.core.accounts.actor import actor_of
from chandlery.core.accounts.policy import access_project
from chandlery.core.accounts.views.shared import get_or_post
from chandlery.core.ui.forms import posted
from console.registries import queries
from console.registries.commands.rows import reveal_row
from console.registries.forms.row import RowForm
from console.registries.preview import preview


@sensitive_post_parameters()
@get_or_post
def of_template(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    access_project(actor_of(request), namespace)
    template = queries.template_named(namespace, name).resource
    registry = queries.find_registry(namespace, template.spec.registry_id)
    form = RowForm(posted(request), registry)
    context = {"registry": registry, "template": template, "row_form": form}
    context |= previewed(request, template, form)
    return render(request, "registries/preview.html", context, status=422 if form.errors else 200)


def previewed(request: HttpRequest, template: TenantTemplate, form: RowForm) -> Json:
    """Empty if it cannot be done, which the form then says."""
    if form.is_valid():
        with form.catch_errors():
            if form.cleaned_data["source"] == "tenant":
                where = template.namespace, template.spec.registry_id
                row = reveal_row(actor_of(request), *where, form.cleaned_data["tenant"].lower())
            else:
                row = form.to_row()
            return {"rendered": preview(template, row), "row_id": row.uid}
    return {}
