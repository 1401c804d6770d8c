"""An edit is staged in a form, then reviewed, and only then applied."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from chandlery.adapters.kube.repository import Changed
from chandlery.core.accounts.actor import actor_of
from chandlery.core.accounts.policy import Action
from chandlery.core.ui.forms import posted, render_form
from services.commands.edits import edit_service, rehearse
from services.forms.brokered import BrokeredSettingsForm
from services.forms.edits import EditForm
from services.forms.manifest import ManifestForm
from services.forms.settings import SettingsForm
from services.queries import access_service
from services.views.service import header


@require_http_methods(["GET", "POST"])
def settings(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    service = access_service(actor_of(request), namespace, name, Action.MANAGE)
    form = BrokeredSettingsForm if service.resource.brokered else SettingsForm
    return _staged(request, form(service, posted(request)), "settings", "services/settings.html")


@require_http_methods(["GET", "POST"])
def manifest(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    service = access_service(actor_of(request), namespace, name, Action.MANAGE)
    return _staged(
        request, ManifestForm(service, posted(request)), "yaml", "services/edit_yaml.html"
    )


def _staged(request: HttpRequest, form: EditForm, tab: str, template: str) -> HttpResponse:
    actor, service = actor_of(request), form.row
    context = header(service, tab) | {"form": form}
    if "back" in request.POST:
        return render(request, template, context)
    if form.is_valid():
        with form.catch_errors():
            try:
                if "apply" in request.POST:
                    edit_service(actor, service, form.build_edit())
                    messages.success(request, "Your changes are saved.")
                    return redirect(f"services:{tab}", service.namespace, service.name)
                rehearsal = rehearse(actor, service, form.build_edit())
            except Changed as changed:
                form.rebase(changed.current)
                raise
            review = {
                "changes": form.describe_changes(rehearsal),
                "consequences": rehearsal.consequences,
            }
            return render(request, "services/review_edit.html", context | review)
    return render_form(request, template, form, context)
