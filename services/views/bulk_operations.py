"""A provider requests one operation on every service that a fleet filter finds."""

from dataclasses import dataclass
from functools import partial
from http import HTTPStatus

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_http_methods

from catalog.queries import load_blueprints
from chandlery.contract.errors import RefusedError
from chandlery.contract.kinds.blueprint import OperationBlueprint
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.quantities import format_count
from chandlery.contract.rules.operations import availability_problem, needs_approval
from chandlery.contract.rules.preview import build_preview
from chandlery.core.accounts.actor import Actor, get_actor
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.mirror.models import Service
from chandlery.core.ui.bulk_results import (
    RESULT_PARAMETER,
    BulkResult,
    redirect_to_bulk_results,
    render_bulk_results,
    run_bulk_item,
)
from chandlery.core.ui.errors import format_error
from chandlery.core.ui.forms import get_post_data, is_preview_request
from chandlery.core.ui.live import is_htmx
from services.blockers import OperationBlockers
from services.commands.operations import check_operation_request, request_operation
from services.forms.filters import ServiceFilterForm
from services.forms.operation import BulkOperationForm
from services.previews import OperationPreview
from services.queries import planes_by_name, unfinished_operations_by_service
from services.service_info import ServiceInfo, describe_services

MAX_SERVICES = 100
# Each names something of its own service, such as a backup.
_SINGLE_SERVICE_TYPES = (
    OperationType.RESTORE_TO_NEW,
    OperationType.RESTORE_IN_PLACE,
    OperationType.CUSTOM,
)
_TEMPLATE = "services/operate_many.html"


@dataclass(frozen=True)
class BulkCandidate:
    service_info: ServiceInfo
    preview: OperationPreview | None
    unavailable_reason: str


@require_http_methods(["GET", "POST"])
def request_bulk_operation(request: HttpRequest) -> HttpResponse:
    actor = get_actor(request)
    authorize(actor, Action.OVERSEE)
    authorize(actor, Action.OPERATE)
    if RESULT_PARAMETER in request.GET:
        return render_bulk_results(request)
    matching = ServiceFilterForm(request.GET, "state").apply(Service.objects.all())
    offers = _bulk_operation_blueprints(
        set(matching.order_by().values_list("class_name", flat=True).distinct())
    )
    offered = offers.get(request.GET.get("type") or next(iter(offers), ""))
    if offered is None:
        raise Http404
    form = BulkOperationForm(offered, get_post_data(request))
    chosen = list(dict.fromkeys(request.POST.getlist("service")))
    if form.is_valid() and not (is_htmx(request) or is_preview_request(request)):
        if 0 < len(chosen) <= MAX_SERVICES:
            return _submit(request, actor, form, chosen)
        form.add_error(None, f"Tick between 1 and {MAX_SERVICES} services.")
    count = matching.count()
    # Only what was listed can have been unticked.
    unticked = set(request.POST.getlist("listed")) - set(chosen)
    context = {
        "form": form,
        "offers": offers.values(),
        "count": count,
        "most": MAX_SERVICES,
        "candidates": _build_candidates(form, list(matching)) if count <= MAX_SERVICES else [],
        "unticked": unticked,
    }
    if is_htmx(request):
        return render(request, f"{_TEMPLATE}#candidates", context)
    status = (
        HTTPStatus.UNPROCESSABLE_ENTITY
        if form.is_bound and not is_preview_request(request)
        else HTTPStatus.OK
    )
    return render(request, _TEMPLATE, context, status=status)


def _bulk_operation_blueprints(classes: set[str]) -> dict[str, OperationBlueprint]:
    """Where families differ over a type, the form is that of the first among these classes."""
    offers: dict[str, OperationBlueprint] = {}
    known = sorted(
        load_blueprints().items(), key=lambda each: (each[0] not in classes, each[1].position)
    )
    for each in (each for _, blueprint in known for each in blueprint.operations):
        if each.type not in _SINGLE_SERVICE_TYPES:
            offers.setdefault(each.type.value, each)
    return offers


def _build_candidates(form: BulkOperationForm, rows: list[Service]) -> list[BulkCandidate]:
    planes, now, unfinished = (
        planes_by_name(),
        timezone.now(),
        unfinished_operations_by_service(rows),
    )
    restraints = OperationBlockers((row.namespace, row.uid) for row in rows)
    complete = form.is_bound and not any(each.errors for each in form.parameter_fields())

    def candidate(described: ServiceInfo) -> BulkCandidate:
        service, blueprint = described.service, described.blueprint
        request = form.build_request_for(service.uid)
        offered = blueprint.operation(request.type) if blueprint else None
        if offered is None:
            return BulkCandidate(
                described, None, f"{described.engine_title} cannot carry this out."
            )
        if problem := availability_problem(request.type, service):
            return BulkCandidate(described, None, problem.message)
        try:
            if complete:
                earlier = unfinished[service.uid]
                check_operation_request(described.row, request, planes, blueprint, earlier)
        except RefusedError as refused:
            return BulkCandidate(described, None, format_error(refused))
        # Its risk depends on its parameters.
        if offered.parameters.get("required") and not complete:
            return BulkCandidate(described, None, "")
        seen = build_preview(offered, request.parameters, service, now)
        outlook = OperationPreview(seen, offered, service, planes, restraints) if seen else None
        return BulkCandidate(described, outlook, "")

    return [candidate(each) for each in describe_services(rows)]


def _submit(
    request: HttpRequest, actor: Actor, form: BulkOperationForm, uids: list[str]
) -> HttpResponse:
    def ask(row: Service) -> str:
        request_operation(actor, row, form.build_request_for(row.uid))
        pins = row.resource.status.pins
        waits = pins and needs_approval(form.operation_blueprint.type, pins.plan)
        return "Requested. Another provider must approve it." if waits else "Requested."

    rows = Service.objects.in_bulk(uids, field_name="uid")
    outcomes = [
        run_bulk_item(row.display_name, row.namespace, row.get_absolute_url(), partial(ask, row))
        if (row := rows.get(uid))
        else BulkResult("A service", uid[:64], "", False, "The service has been deleted.")
        for uid in uids
    ]
    done = sum(each.done for each in outcomes)
    heading = f"Requested on {done} of {format_count(len(uids), 'service')}"
    return redirect_to_bulk_results(
        request, heading, outcomes, reverse("services:fleet"), "Back to the fleet"
    )
