"""Pages that list deleted services' backups, and purge those or a retained engine."""

from collections import defaultdict
from dataclasses import dataclass

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_http_methods, require_safe

from chandlery.contract.kinds import DeletedService, ServiceBackup
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.policy import Action, access_project
from chandlery.core.mirror.models import DeletedServiceRecord
from chandlery.core.ui.forms import get_post_data, render_form
from chandlery.core.ui.live import render_live, row_versions
from services import queries
from services.commands.lifecycle import purge_deleted_service
from services.forms.lifecycle import PurgeForm


@dataclass(frozen=True)
class DeletedServiceBackups:
    record: DeletedService
    backups: list[ServiceBackup]
    """The restorable backups, newest first."""

    @property
    def is_purging(self) -> bool:
        return not self.record.spec.keep_backups


@require_safe
def index(request: HttpRequest, namespace: str) -> HttpResponse:
    project, backups = access_project(get_actor(request), namespace), defaultdict(list)
    for backup in queries.filter_restorable(queries.deleted_service_backups(namespace)):
        backups[backup.spec.service_uid].append(backup)
    rows = DeletedServiceRecord.objects.filter(namespace=namespace).order_by("-created_at")
    deleted = [
        DeletedServiceBackups(row.resource, backups[row.service_uid])
        for row in rows
        if backups[row.service_uid] and not row.resource.engine
    ]
    return render_live(
        request,
        "services/deleted.html",
        (row_versions(rows), [len(service.backups) for service in deleted]),
        lambda: {
            "project": project,
            "deleted_services": deleted,
            "retained_count": sum(bool(row.resource.engine) for row in rows),
        },
        busy=any(service.is_purging for service in deleted),
    )


@require_http_methods(["GET", "POST"])
def remove(request: HttpRequest, namespace: str, service_uid: str) -> HttpResponse:
    actor = get_actor(request)
    access_project(actor, namespace, Action.PURGE)
    record = get_object_or_404(DeletedServiceRecord, namespace=namespace, service_uid=service_uid)
    backups = queries.filter_restorable(queries.backups_by_service_uid(namespace, service_uid))
    form = PurgeForm(record.resource, len(backups), get_post_data(request))
    if form.is_valid():
        values = form.cleaned_data
        with form.catch_errors():
            purge_deleted_service(actor, record, values["what"], values["confirmation"])
            messages.success(request, f"Removing what you chose of {record.service_name}.")
            page = "services:list" if record.resource.engine else "services:deleted"
            return redirect(page, namespace)
    return render_form(request, "services/purge.html", form, {"record": record})
