from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html
from django.views.decorators.http import require_http_methods, require_safe

from approvals import queries
from approvals.checklist import checklist
from approvals.commands import decide, is_own
from approvals.forms import DecisionForm, InboxFilter
from chandlery.contract.meta import Json
from chandlery.contract.rules.operations import headline
from chandlery.core.accounts.actor import actor_of
from chandlery.core.accounts.policy import Action, allowed, authorize
from chandlery.core.mirror.models import Operation
from chandlery.core.ui.forms import posted, render_form
from chandlery.core.ui.live import is_htmx, not_modified, render_live, versions
from chandlery.core.ui.paging import page_of_rows
from services.forms.operation import CommentForm
from services.queries import access_operation, describe, operations_of, unfinished_operations_of
from services.requests import Request, read_requests

_TEMPLATE = "approvals/inbox.html"
_MOST_OTHERS = 5


@require_safe
def inbox(request: HttpRequest) -> HttpResponse:
    authorize(actor_of(request), Action.OVERSEE)
    return not_modified(request, queries.mark()) or _show(request, None)


@require_http_methods(["GET", "POST"])
def review(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    actor = actor_of(request)
    authorize(actor, Action.OVERSEE)
    if request.method == "GET" and (unchanged := not_modified(request, queries.mark())):
        return unchanged
    action = Action.DECIDE if request.method == "POST" else Action.VIEW
    row = access_operation(actor, namespace, name, action)
    if request.method == "GET":
        return _show(request, row)
    form = DecisionForm(posted(request))
    if form.is_valid():
        values = form.cleaned_data
        with form.catch_errors():
            decide(
                actor,
                row,
                values["uid"],
                form.chosen_decision,
                values["note"],
                in_window=form.in_window,
                expected_window=form.get_expected_window(row.uid),
            )
            done = format_html(
                'You {} <a href="{}">“{}” on {}</a>{}.',
                form.chosen_decision,
                row.get_absolute_url(),
                headline(row.resource.spec),
                row.service_name,
                form.message_suffix,
            )
            messages.success(request, done)
            queue = InboxFilter(request.GET).apply(queries.waiting())
            return redirect(_address(request, queries.after(row, queue)))
    [item] = read_requests([access_operation(actor, namespace, name)])
    queue_ = _queue(request)
    opened = _opened(request, item, list(queue_["page"]), _others(item))
    return render_form(request, _TEMPLATE, form, queue_ | opened | {"chosen": True})


def _address(request: HttpRequest, row: Operation | None) -> str:
    """With the same filters."""
    path = (
        reverse("approvals:review", args=[row.namespace, row.name])
        if row
        else reverse("approvals:inbox")
    )
    return f"{path}?{request.GET.urlencode()}" if request.GET else path


def _queue(request: HttpRequest) -> Json:
    filters = InboxFilter(request.GET)
    return {"filters": filters, "page": page_of_rows(request, filters.apply(queries.waiting()))}


def _others(item: Request) -> list[Operation]:
    """All that is unfinished on its service, then the latest of the rest."""
    if item.service_row is None:
        return []
    found = [
        row
        for rows in (unfinished_operations_of, operations_of)
        for row in rows(item.service_row).exclude(uid=item.row.uid)[:_MOST_OTHERS]
    ]
    return list(dict.fromkeys(found))[:_MOST_OTHERS]


def _opened(
    request: HttpRequest, item: Request, queue: list[Operation], others: list[Operation]
) -> Json:
    read = read_requests([*queue, *others])
    return {
        "queue": read[: len(queue)],
        "item": item,
        "here": _address(request, item.row),
        "described": describe([item.service_row])[0] if item.service_row else None,
        "others": read[len(queue) :],
        "own": is_own(actor_of(request), item.operation),
        "comment_form": CommentForm(item.row.uid),
    }


def _show(request: HttpRequest, chosen: Operation | None) -> HttpResponse:
    """The queue and the request's account are live. The forms beside them are left alone."""
    queue = _queue(request)
    rows = list(queue["page"])
    if rows and chosen is None and is_htmx(request):
        # Only an empty page polls this address, and its first request has arrived.
        return redirect(_address(request, None))
    shown = chosen or next(iter(rows), None)
    item = read_requests([shown])[0] if shown else None
    others = _others(item) if item else []
    actor = actor_of(request)
    idle = item is None and not queue["filters"].is_filtered
    steps = checklist(actor) if idle and Action.ADMINISTER in allowed(actor) else []

    def context() -> Json:
        if item is None:
            return queue | {"queue": [], "checklist": steps}
        form = DecisionForm(initial={"uid": item.row.uid})
        return queue | _opened(request, item, rows, others) | {"form": form, "chosen": bool(chosen)}

    state = (
        versions([*rows, *others]),
        queue["page"].paginator.count,
        item and item.render_state,
        steps,
    )
    # The poll names the request that is open, so that it stays the one that the form decides.
    return render_live(request, _TEMPLATE, state, context, url=_address(request, shown))
