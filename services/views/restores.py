"""Views that restore a backup to a new service, and start a drill."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_POST

from catalog.project_catalog import ProjectCatalog
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.policy import Action, access_project
from chandlery.core.ui.errors import flash_errors
from chandlery.core.ui.forms import get_post_data, is_preview_request, render_form
from chandlery.core.ui.live import is_htmx
from services import queries
from services.commands.restores import request_drill, request_restore
from services.forms.restore import RestoreForm
from services.timeline import build_timeline

_FORM_TEMPLATE = "services/restore.html"


@require_http_methods(["GET", "POST"])
def restore_to_new(request: HttpRequest, namespace: str, service_uid: str) -> HttpResponse:
    actor = get_actor(request)
    project = access_project(actor, namespace, Action.MANAGE)
    backups = queries.filter_restorable(queries.backups_by_service_uid(namespace, service_uid))
    if not backups:
        messages.error(request, "That service has no backup to restore.")
        return redirect(project)
    form = RestoreForm(ProjectCatalog.for_project(project), backups, get_post_data(request))
    valid = form.is_valid()
    context = {"form": form, "timeline": build_timeline(backups, timezone.now())}
    if is_htmx(request) or is_preview_request(request):
        template = f"{_FORM_TEMPLATE}#preview" if is_htmx(request) else _FORM_TEMPLATE
        return render(request, template, context)
    if valid:
        with form.catch_errors():
            source_name = form.source.service_ref.name
            return redirect(request_restore(actor, namespace, source_name, form.build_request()))
    return render_form(request, _FORM_TEMPLATE, form, context)


@require_POST
def drill(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    actor = get_actor(request)
    with flash_errors(request):
        request_drill(actor, queries.access_service(actor, namespace, name, Action.OPERATE))
    return redirect("services:backups", namespace, name)
