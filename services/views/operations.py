"""Views that request, list, show, cancel and comment on operations."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from chandlery.contract.kinds.common import OperationType
from chandlery.contract.meta import Json
from chandlery.contract.rules.operations import availability_problem
from chandlery.contract.rules.preconditions import ROLE_PARAMETER
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.policy import Action, access_project
from chandlery.core.ui.errors import flash_errors
from chandlery.core.ui.forms import (
    PARAMETER_PREFIX,
    get_next_url,
    get_post_data,
    is_preview_request,
    render_form,
)
from chandlery.core.ui.live import is_htmx, render_live, row_versions
from chandlery.core.ui.paging import get_page
from services import queries
from services.commands.cancel import cancel_operation, may_cancel
from services.commands.comments import add_comment
from services.commands.operations import list_blocking_problems, request_operation
from services.forms.operation import CommentForm, OperationForm
from services.operation_info import OperationInfo, describe_operations
from services.problems import with_link
from services.timeline import build_timeline
from services.views.layout import header_context

_COMMENTS_TEMPLATE = "services/parts/comments.html"
_DETAIL_TEMPLATE = "services/operation.html"
_FORM_TEMPLATE = "services/request_operation.html"


@require_http_methods(["GET", "POST"])
def new(request: HttpRequest, namespace: str, name: str, type_: str) -> HttpResponse:
    actor = get_actor(request)
    service = queries.access_service(actor, namespace, name, Action.OPERATE)
    blueprint = queries.get_service_blueprint(service)
    definition = blueprint.operation(type_) if blueprint else None
    if definition is None:
        raise Http404
    if definition.type is OperationType.RESTORE_TO_NEW:
        return redirect("services:restore", namespace, service.uid)
    problem = availability_problem(definition.type, service.resource)
    if problem and (request.method == "GET" or not service.placed):
        messages.error(request, problem.message)
        return redirect(service)
    form = OperationForm(service.resource, definition, get_post_data(request))
    if role := request.GET.get(ROLE_PARAMETER):
        form.initial[PARAMETER_PREFIX + ROLE_PARAMETER] = role[:100]
    valid, blocking = form.is_valid(), []
    # A form that is sent shows its refusals at the top instead.
    if not form.is_bound or is_htmx(request) or is_preview_request(request):
        problems = list_blocking_problems(service, form.build_request_for(service.uid))
        blocking = [with_link(problem).message for problem in problems]
    context: Json = {"form": form, "blocking_messages": blocking}
    if is_htmx(request):
        return render(request, f"{_FORM_TEMPLATE}#preview", context)
    context |= header_context(service, "operations")
    if definition.type is OperationType.RESTORE_IN_PLACE:
        backups = queries.filter_restorable(queries.service_backups(service))
        context["timeline"] = build_timeline(backups, timezone.now())
    if is_preview_request(request):
        return render(request, _FORM_TEMPLATE, context)
    if valid:
        with form.catch_errors():
            request_operation(actor, service, form.build_request())
            return redirect(service)
    return render_form(request, _FORM_TEMPLATE, form, context)


@require_safe
def list_for_project(request: HttpRequest, namespace: str) -> HttpResponse:
    project = access_project(get_actor(request), namespace)
    page = get_page(request, queries.project_operations(namespace))

    def context() -> Json:
        return {"project": project, "page": page, "requests": describe_operations(page)}

    busy = any(row.phase in ("", "Accepted", "Running") for row in page)
    return render_live(
        request, "services/project_operations.html", row_versions(page), context, busy=busy
    )


@require_safe
def detail(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    row = queries.access_operation(get_actor(request), namespace, name)
    [info] = describe_operations([row])
    context = _detail_context(request, info) | {"comment_form": CommentForm(row.uid)}
    return render_live(
        request, _DETAIL_TEMPLATE, info.render_state, lambda: context, busy=info.busy
    )


def _detail_context(request: HttpRequest, info: OperationInfo) -> Json:
    return {"item": info, "may_cancel": may_cancel(get_actor(request), info.operation)}


@require_POST
def cancel(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    actor = get_actor(request)
    row = queries.access_operation(actor, namespace, name)
    with flash_errors(request):
        cancel_operation(actor, row, request.POST.get("uid", ""), request.POST.get("decision", ""))
    return redirect(row)


@require_POST
def comment(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    actor = get_actor(request)
    row = queries.access_operation(actor, namespace, name, Action.OPERATE)
    form, back = CommentForm(row.uid, request.POST), get_next_url(request, row.get_absolute_url())
    if form.is_valid():
        values = form.cleaned_data
        with form.catch_errors():
            add_comment(actor, row, values["uid"], values["text"], values["request_key"])
            if not is_htmx(request):
                return redirect(f"{back}#thread")
            form = CommentForm(row.uid)
    [info] = describe_operations([row])
    context = _detail_context(request, info) | {"comment_form": form, "here": back}
    template = _COMMENTS_TEMPLATE if is_htmx(request) else _DETAIL_TEMPLATE
    return render_form(request, template, form, context)
