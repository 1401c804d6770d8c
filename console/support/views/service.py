"""A service's support and events tabs, and its diagnostic bundle."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_safe

from chandlery.contract.meta import Json
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.mirror.models import Service
from chandlery.core.ui.downloads import attachment_response
from chandlery.core.ui.forms import get_post_data, render_form
from chandlery.core.ui.live import render_live, row_versions
from chandlery.core.ui.paging import PAGE_SIZE, get_page
from console.support.audit_log import (
    build_audit_rows,
    list_member_visible_events,
    list_service_events,
)
from console.support.commands import add_note, export_bundle
from console.support.contacts import get_project_contacts
from console.support.diagnosis import diagnose
from console.support.forms import StaffNoteForm
from console.support.models import StaffNote
from services.queries import access_service
from services.views.layout import header_context, service_tab

_TEMPLATE = "support/service.html"


@require_http_methods(["GET", "POST"])
def support_tab(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    actor = get_actor(request)
    authorize(actor, Action.OVERSEE)
    if request.method == "GET":
        return _render_live_tab(request, namespace, name)
    service, form = access_service(actor, namespace, name), StaffNoteForm(get_post_data(request))
    if form.is_valid():
        with form.catch_errors():
            add_note(actor, service, **form.cleaned_data)
            return redirect(f"{request.path}#notes")
    return render_form(request, _TEMPLATE, form, _build_context(request, service))


@service_tab
def _render_live_tab(request: HttpRequest, service: Service) -> HttpResponse:
    state = (row_versions([service]), list_service_events(service).count())
    return render_live(
        request,
        _TEMPLATE,
        state,
        lambda: _build_context(request, service) | {"form": StaffNoteForm()},
    )


def _build_context(request: HttpRequest, service: Service) -> Json:
    header = header_context(service, "support")
    page = get_page(request, list_service_events(service))
    project = header["service_info"].project
    return header | {
        "findings": diagnose(service),
        "page": page,
        "entries": build_audit_rows(page),
        "contacts": list(get_project_contacts(project).items()) if project else [],
        "notes": StaffNote.objects.filter(service_uid=service.uid).select_related("author"),
    }


@service_tab
def events_tab(request: HttpRequest, service: Service) -> HttpResponse:
    pages = Paginator(list_member_visible_events(service), PAGE_SIZE)

    def context() -> Json:
        page = pages.get_page(request.GET.get("page"))
        return header_context(service, "events") | {"page": page, "entries": build_audit_rows(page)}

    state = (row_versions([service]), pages.count)
    return render_live(request, "support/events.html", state, context)


@require_safe
def download_bundle(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    actor = get_actor(request)
    authorize(actor, Action.OVERSEE)
    service = access_service(actor, namespace, name)
    filename = f"{namespace}-{name}-{timezone.now():%Y%m%d-%H%M}.zip"
    response = attachment_response(filename, "application/zip")
    response.write(export_bundle(actor, service))
    return response
