from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from accounts.actor import actor_of
from accounts.policy import Action, authorize
from approvals import queries
from approvals.commands import decide, is_own
from approvals.forms import DecisionForm
from contract.meta import Json
from mirror.models import Operation
from services.queries import access_operation, describe
from services.requests import read_requests
from ui.forms import posted, render_form
from ui.live import PAGE_SIZE, render_live, versions

_TEMPLATE = "approvals/inbox.html"
_EMPTY_HEADER = "X-Inbox-Empty"


@require_safe
def inbox(request: HttpRequest) -> HttpResponse:
    authorize(actor_of(request), Action.OVERSEE)
    return _show(request, None)


@require_http_methods(["GET", "POST"])
def review(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    actor = actor_of(request)
    authorize(actor, Action.OVERSEE)
    action = Action.DECIDE if request.method == "POST" else Action.VIEW
    row = access_operation(actor, namespace, name, action)
    if request.method == "GET":
        return _show(request, row)
    form = DecisionForm(posted(request))
    if form.is_valid():
        values = form.cleaned_data
        with form.showing_refusals():
            decide(actor, row, values["uid"], values["decision"], values["note"])
            messages.success(
                request, f"You {values['decision']} {row.resource.spec.type} of {row.service_name}."
            )
            return redirect("approvals:inbox")
    context = _queue(request) | _request(request, access_operation(actor, namespace, name))
    return render_form(request, _TEMPLATE, form, context | {"chosen": True})


@require_safe
def history(request: HttpRequest) -> HttpResponse:
    authorize(actor_of(request), Action.OVERSEE)
    page = Paginator(queries.decided(), PAGE_SIZE).get_page(request.GET.get("page"))
    return render(
        request, "approvals/history.html", {"page": page, "requests": read_requests(page)}
    )


def _queue(request: HttpRequest) -> Json:
    page = Paginator(queries.waiting(), PAGE_SIZE).get_page(request.GET.get("page"))
    return {"page": page, "queue": read_requests(page)}


def _request(request: HttpRequest, row: Operation) -> Json:
    [item] = read_requests([row])
    described = describe([item.service_row])[0] if item.service_row else None
    return {"item": item, "described": described, "own": is_own(actor_of(request), row.resource)}


def _show(request: HttpRequest, chosen: Operation | None) -> HttpResponse:
    """The queue is live. The request beside it is not, since it holds a form."""
    queue = _queue(request)
    rows = list(queue["page"])
    if rows and request.headers.get(_EMPTY_HEADER):
        # The first request has arrived at an empty page: open it.
        return redirect("approvals:inbox")
    shown = chosen or next(iter(rows), None)

    def context() -> Json:
        if shown is None:
            return queue
        form = DecisionForm(initial={"uid": shown.uid})
        return queue | _request(request, shown) | {"form": form, "chosen": chosen is not None}

    return render_live(request, _TEMPLATE, (versions(rows), queue["page"].paginator.count), context)
