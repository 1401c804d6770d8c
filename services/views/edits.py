"""The Settings and YAML edit pages. An edit is reviewed before it is applied."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from chandlery.adapters.kube.repository import StaleObjectError
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.policy import Action
from chandlery.core.ui.forms import get_post_data, render_form
from services.backends import get_backend
from services.commands.edits import dry_run_edit, edit_service
from services.forms.by_backend import SETTINGS_FORMS
from services.forms.edits import ServiceEditForm
from services.forms.manifest import ManifestForm
from services.queries import access_service
from services.views.layout import header_context


@require_http_methods(["GET", "POST"])
def settings(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    service = access_service(get_actor(request), namespace, name, Action.MANAGE)
    form = SETTINGS_FORMS[type(get_backend(service))](service, get_post_data(request))
    return _review_or_apply(request, form, "settings", "services/settings.html")


@require_http_methods(["GET", "POST"])
def edit_yaml(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    service = access_service(get_actor(request), namespace, name, Action.MANAGE)
    form = ManifestForm(service, get_post_data(request))
    return _review_or_apply(request, form, "yaml", "services/edit_yaml.html")


def _review_or_apply(
    request: HttpRequest, form: ServiceEditForm, tab: str, template: str
) -> HttpResponse:
    actor, service = get_actor(request), form.row
    context = header_context(service, tab) | {"form": form}
    if "back" in request.POST:
        return render(request, template, context)
    if form.is_valid():
        with form.catch_errors():
            try:
                if "apply" in request.POST:
                    edit_service(actor, service, form.build_edit())
                    messages.success(request, "Your changes are saved.")
                    return redirect(f"services:{tab}", service.namespace, service.name)
                dry_run = dry_run_edit(actor, service, form.build_edit())
            except StaleObjectError as error:
                form.rebase(error.current)
                raise
            changes = form.describe_changes(dry_run)
            review = {"changes": changes, "consequences": dry_run.consequences}
            return render(request, "services/review_edit.html", context | review)
    return render_form(request, template, form, context)
