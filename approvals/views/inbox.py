"""The approvals inbox: the queue, and the request that is open beside it."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html
from django.views.decorators.http import require_http_methods, require_safe

from approvals import queries
from approvals.checklist import build_checklist
from approvals.commands import is_own_request
from approvals.forms import DecisionForm, InboxFilterForm
from chandlery.contract.meta import Json
from chandlery.contract.rules.operations import operation_title
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.policy import Action, allowed_actions, authorize
from chandlery.core.mirror.models import Operation
from chandlery.core.ui.forms import get_post_data, render_form
from chandlery.core.ui.live import is_htmx, not_modified_response, render_live, row_versions
from chandlery.core.ui.paging import paginate_by_id
from services.forms.operation import CommentForm
from services.operation_info import OperationInfo, describe_operations
from services.queries import access_operation, service_operations, unfinished_operations
from services.service_info import describe_services

_TEMPLATE = "approvals/inbox.html"
_MAX_RELATED_OPERATIONS = 5


@require_safe
def inbox(request: HttpRequest) -> HttpResponse:
    authorize(get_actor(request), Action.OVERSEE)
    unchanged = not_modified_response(request, queries.get_inbox_version())
    return unchanged or _render_inbox(request, None)


@require_http_methods(["GET", "POST"])
def review(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    actor = get_actor(request)
    authorize(actor, Action.OVERSEE)
    if request.method == "GET" and (
        unchanged := not_modified_response(request, queries.get_inbox_version())
    ):
        return unchanged
    action = Action.DECIDE if request.method == "POST" else Action.VIEW
    row = access_operation(actor, namespace, name, action)
    if request.method == "GET":
        return _render_inbox(request, row)
    form = DecisionForm(get_post_data(request))
    if form.is_valid():
        with form.catch_errors():
            form.save(actor, row, form.cleaned_data["uid"])
            message = format_html(
                'You {} <a href="{}">“{}” on {}</a>{}.',
                form.chosen_decision,
                row.get_absolute_url(),
                operation_title(row.resource.spec),
                row.service_name,
                form.message_suffix,
            )
            messages.success(request, message)
            queue = InboxFilterForm(request.GET).apply(queries.list_pending_approvals())
            return redirect(_build_inbox_url(request, queries.get_next_in_queue(row, queue)))
    [item] = describe_operations([access_operation(actor, namespace, name)])
    queue_context = _build_queue_context(request)
    review_context = _build_review_context(
        request, item, list(queue_context["page"]), _list_related_operations(item)
    )
    return render_form(request, _TEMPLATE, form, queue_context | review_context | {"chosen": True})


def _build_inbox_url(request: HttpRequest, row: Operation | None) -> str:
    """Returns the URL of a request, or of the inbox, keeping the current filters."""
    path = reverse("approvals:inbox")
    if row:
        path = reverse("approvals:review", args=[row.namespace, row.name])
    return f"{path}?{request.GET.urlencode()}" if request.GET else path


def _build_queue_context(request: HttpRequest) -> Json:
    filters = InboxFilterForm(request.GET)
    page = paginate_by_id(request, filters.apply(queries.list_pending_approvals()))
    return {"filters": filters, "page": page}


def _list_related_operations(item: OperationInfo) -> list[Operation]:
    """Returns the service's other operations: unfinished ones first, then the latest."""
    if item.service_row is None:
        return []
    related = [
        row
        for query in (unfinished_operations, service_operations)
        for row in query(item.service_row).exclude(uid=item.row.uid)[:_MAX_RELATED_OPERATIONS]
    ]
    return list(dict.fromkeys(related))[:_MAX_RELATED_OPERATIONS]


def _build_review_context(
    request: HttpRequest, item: OperationInfo, queue: list[Operation], others: list[Operation]
) -> Json:
    infos = describe_operations([*queue, *others])
    return {
        "queue": infos[: len(queue)],
        "item": item,
        "here": _build_inbox_url(request, item.row),
        "summary": describe_services([item.service_row])[0] if item.service_row else None,
        "others": infos[len(queue) :],
        "is_own_request": is_own_request(get_actor(request), item.operation),
        "comment_form": CommentForm(item.row.uid),
    }


def _render_inbox(request: HttpRequest, chosen: Operation | None) -> HttpResponse:
    """Renders the inbox. Polling refreshes the queue and the details, but not the forms."""
    queue = _build_queue_context(request)
    rows = list(queue["page"])
    if rows and chosen is None and is_htmx(request):
        # Only an empty page polls this address, and its first request has arrived.
        return redirect(_build_inbox_url(request, None))
    shown = chosen or next(iter(rows), None)
    item = describe_operations([shown])[0] if shown else None
    others = _list_related_operations(item) if item else []
    actor = get_actor(request)
    idle = item is None and not queue["filters"].is_filtered
    steps = build_checklist(actor) if idle and Action.ADMINISTER in allowed_actions(actor) else []

    def context() -> Json:
        if item is None:
            return queue | {"queue": [], "checklist": steps}
        form = DecisionForm(initial={"uid": item.row.uid})
        review_context = _build_review_context(request, item, rows, others)
        return queue | review_context | {"form": form, "chosen": bool(chosen)}

    count = queue["page"].paginator.count
    state = row_versions([*rows, *others]), count, item and item.render_state, steps
    # The poll names the request that is open, so that it stays the one that the form decides.
    return render_live(request, _TEMPLATE, state, context, url=_build_inbox_url(request, shown))
