from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from accounts.actor import actor_of
from accounts.policy import Action, access_project
from contract.errors import ChandleryError
from contract.meta import Json
from contract.rules.operations import availability_problem
from services import queries
from services.commands.operations import cancel_operation, may_cancel, request_operation
from services.forms.operation import OperationForm
from services.requests import read_requests
from services.views.service import header
from ui.forms import posted, render_form
from ui.live import PAGE_SIZE, is_htmx, render_live, versions

_FORM = "services/request_operation.html"


@require_http_methods(["GET", "POST"])
def new(request: HttpRequest, namespace: str, name: str, type_: str) -> HttpResponse:
    actor = actor_of(request)
    service = queries.access_service(actor, namespace, name, Action.OPERATE)
    blueprint = queries.blueprint_of(service)
    offered = blueprint.operation(type_) if blueprint else None
    if offered is None:
        raise Http404
    problem = availability_problem(offered.type, service.resource)
    if problem and (request.method == "GET" or not service.placed):
        messages.error(request, problem.message)
        return redirect(service)
    form = OperationForm(service.resource, offered, posted(request))
    valid = form.is_valid()
    if is_htmx(request):
        return render(request, f"{_FORM}#preview", {"form": form})
    if valid:
        with form.showing_refusals():
            request_operation(actor, service, form.request())
            return redirect(service)
    return render_form(request, _FORM, form, header(service, "operations"))


@require_safe
def in_project(request: HttpRequest, namespace: str) -> HttpResponse:
    project = access_project(actor_of(request), namespace)
    page = Paginator(queries.operations_in(namespace), PAGE_SIZE).get_page(request.GET.get("page"))

    def context() -> Json:
        return {"project": project, "page": page, "requests": read_requests(page)}

    busy = any(row.phase in ("", "Accepted", "Running") for row in page)
    return render_live(
        request, "services/project_operations.html", versions(page), context, busy=busy
    )


@require_safe
def detail(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    actor = actor_of(request)
    row = queries.access_operation(actor, namespace, name)
    [item] = read_requests([row])
    context = {"item": item, "may_cancel": may_cancel(actor, row.resource)}
    return render_live(
        request, "services/operation.html", versions([row]), lambda: context, busy=item.busy
    )


@require_POST
def cancel(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    actor = actor_of(request)
    row = queries.access_operation(actor, namespace, name)
    try:
        cancel_operation(actor, row, request.POST.get("uid", ""))
    except ChandleryError as error:
        messages.error(request, str(error))
    return redirect(row)
