from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_POST

from catalog.queries import Shelf
from chandlery.contract.errors import ChandleryError
from chandlery.core.accounts.actor import actor_of
from chandlery.core.accounts.policy import Action, access_project
from chandlery.core.ui.forms import posted, previewing, render_form
from chandlery.core.ui.live import is_htmx
from services import queries
from services.commands.restores import request_drill, request_restore
from services.forms.restore import RestoreForm
from services.recovery import timeline_of

_FORM = "services/restore.html"


@require_http_methods(["GET", "POST"])
def to_new(request: HttpRequest, namespace: str, service_uid: str) -> HttpResponse:
    actor = actor_of(request)
    project = access_project(actor, namespace, Action.MANAGE)
    backups = queries.restorable(queries.backups_by_uid(namespace, service_uid))
    if not backups:
        messages.error(request, "That service has no backup to restore.")
        return redirect(project)
    form = RestoreForm(Shelf.for_project(project), backups, posted(request))
    valid, context = (
        form.is_valid(),
        {"form": form, "timeline": timeline_of(backups, timezone.now())},
    )
    if is_htmx(request) or previewing(request):
        return render(request, f"{_FORM}#preview" if is_htmx(request) else _FORM, context)
    if valid:
        with form.catch_errors():
            return redirect(
                request_restore(
                    actor, namespace, form.source.service_ref.name, form.build_request()
                )
            )
    return render_form(request, _FORM, form, context)


@require_POST
def drill(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    actor = actor_of(request)
    try:
        request_drill(actor, queries.access_service(actor, namespace, name, Action.OPERATE))
    except ChandleryError as error:
        messages.error(request, str(error))
    return redirect("services:backups", namespace, name)
