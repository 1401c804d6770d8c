"""A service as support sees it."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_safe

from chandlery.contract.meta import Json
from chandlery.core.accounts.actor import actor_of
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.mirror.models import Service
from chandlery.core.ui.forms import posted, render_form
from chandlery.core.ui.live import PAGE_SIZE, render_live, versions
from chandlery.core.ui.spreadsheet import download
from console.support.commands import add_note, make_bundle
from console.support.contacts import contacts_of
from console.support.diagnosis import diagnose
from console.support.forms import NoteForm
from console.support.models import Note
from console.support.record import read_entries, story_of, timeline_of
from services.queries import access_service
from services.views.service import header, service_tab

_TEMPLATE = "support/service.html"


@require_http_methods(["GET", "POST"])
def support(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    actor = actor_of(request)
    authorize(actor, Action.OVERSEE)
    if request.method == "GET":
        return _follow(request, namespace, name)
    service, form = access_service(actor, namespace, name), NoteForm(posted(request))
    if form.is_valid():
        with form.catch_errors():
            add_note(actor, service, **form.cleaned_data)
            return redirect(f"{request.path}#notes")
    return render_form(request, _TEMPLATE, form, _context(request, service))


@service_tab
def _follow(request: HttpRequest, service: Service) -> HttpResponse:
    state = (versions([service]), timeline_of(service).count())
    return render_live(
        request, _TEMPLATE, state, lambda: _context(request, service) | {"form": NoteForm()}
    )


def _context(request: HttpRequest, service: Service) -> Json:
    top = header(service, "support")
    page = Paginator(timeline_of(service), PAGE_SIZE).get_page(request.GET.get("page"))
    project = top["described"].project
    return top | {
        "findings": diagnose(service),
        "page": page,
        "entries": read_entries(page),
        "contacts": list(contacts_of(project).items()) if project else [],
        "notes": Note.objects.filter(service_uid=service.uid).select_related("author"),
    }


@service_tab
def events(request: HttpRequest, service: Service) -> HttpResponse:
    pages = Paginator(story_of(service), PAGE_SIZE)

    def context() -> Json:
        page = pages.get_page(request.GET.get("page"))
        return header(service, "events") | {"page": page, "entries": read_entries(page)}

    return render_live(request, "support/events.html", (versions([service]), pages.count), context)


@require_safe
def bundle(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    actor = actor_of(request)
    authorize(actor, Action.OVERSEE)
    service = access_service(actor, namespace, name)
    response = download(f"{namespace}-{name}-{timezone.now():%Y%m%d-%H%M}.zip", "application/zip")
    response.write(make_bundle(actor, service))
    return response
