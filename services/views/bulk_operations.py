"""The page on which a provider requests one operation on every service that a filter matches."""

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
# These refer to something that belongs to one service, such as a backup.
_SINGLE_SERVICE_TYPES = (
    OperationType.RESTORE_TO_NEW,
    OperationType.RESTORE_IN_PLACE,
    OperationType.CUSTOM,
)
_TEMPLATE = "services/bulk_operation.html"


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
    classes = set(matching.order_by().values_list("class_name", flat=True).distinct())
    definitions = _bulk_operation_blueprints(classes)
    definition = definitions.get(request.GET.get("type") or next(iter(definitions), ""))
    if definition is None:
        raise Http404
    form = BulkOperationForm(definition, get_post_data(request))
    uids = list(dict.fromkeys(request.POST.getlist("service")))
    if form.is_valid() and not (is_htmx(request) or is_preview_request(request)):
        if 0 < len(uids) <= MAX_SERVICES:
            return _submit(request, actor, form, uids)
        form.add_error(None, f"Tick between 1 and {MAX_SERVICES} services.")
    count = matching.count()
    # Only what was listed can have been unticked.
    unticked = set(request.POST.getlist("listed")) - set(uids)
    context = {
        "form": form,
        "operation_blueprints": definitions.values(),
        "count": count,
        "max_services": MAX_SERVICES,
        "candidates": _build_candidates(form, list(matching)) if count <= MAX_SERVICES else [],
        "unticked": unticked,
    }
    if is_htmx(request):
        return render(request, f"{_TEMPLATE}#candidates", context)
    refused = form.is_bound and not is_preview_request(request)
    status = HTTPStatus.UNPROCESSABLE_ENTITY if refused else HTTPStatus.OK
    return render(request, _TEMPLATE, context, status=status)


def _bulk_operation_blueprints(classes: set[str]) -> dict[str, OperationBlueprint]:
    """Returns a blueprint for each type. Where families differ, the first of `classes` wins."""
    by_type: dict[str, OperationBlueprint] = {}
    blueprints = sorted(
        load_blueprints().items(), key=lambda item: (item[0] not in classes, item[1].position)
    )
    for _, blueprint in blueprints:
        for operation in blueprint.operations:
            if operation.type not in _SINGLE_SERVICE_TYPES:
                by_type.setdefault(operation.type.value, operation)
    return by_type


def _build_candidates(form: BulkOperationForm, rows: list[Service]) -> list[BulkCandidate]:
    planes, now = planes_by_name(), timezone.now()
    unfinished = unfinished_operations_by_service(rows)
    blockers = OperationBlockers((row.namespace, row.uid) for row in rows)
    complete = form.is_bound and not any(field.errors for field in form.parameter_fields())

    def candidate(info: ServiceInfo) -> BulkCandidate:
        service, blueprint = info.service, info.blueprint
        request = form.build_request_for(service.uid)
        definition = blueprint.operation(request.type) if blueprint else None
        if definition is None:
            return BulkCandidate(info, None, f"{info.engine_title} cannot run this operation.")
        if problem := availability_problem(request.type, service):
            return BulkCandidate(info, None, problem.message)
        try:
            if complete:
                earlier = unfinished[service.uid]
                check_operation_request(info.row, request, planes, blueprint, earlier)
        except RefusedError as refused:
            return BulkCandidate(info, None, format_error(refused))
        # Its risk depends on its parameters.
        if definition.parameters.get("required") and not complete:
            return BulkCandidate(info, None, "")
        effects = build_preview(definition, request.parameters, service, now)
        if effects is None:
            return BulkCandidate(info, None, "")
        preview = OperationPreview(effects, definition, service, planes, blockers)
        return BulkCandidate(info, preview, "")

    return [candidate(info) for info in describe_services(rows)]


def _submit(
    request: HttpRequest, actor: Actor, form: BulkOperationForm, uids: list[str]
) -> HttpResponse:
    def submit_one(row: Service) -> str:
        request_operation(actor, row, form.build_request_for(row.uid))
        pins = row.resource.status.pins
        waits = pins and needs_approval(form.operation_blueprint.type, pins.plan)
        return "Requested. Another provider must approve it." if waits else "Requested."

    rows = Service.objects.in_bulk(uids, field_name="uid")
    outcomes = [
        run_bulk_item(
            row.display_name, row.namespace, row.get_absolute_url(), partial(submit_one, row)
        )
        if (row := rows.get(uid))
        else BulkResult("A service", uid[:64], "", False, "The service has been deleted.")
        for uid in uids
    ]
    done = sum(outcome.done for outcome in outcomes)
    heading = f"Requested on {done} of {format_count(len(uids), 'service')}"
    return redirect_to_bulk_results(
        request, heading, outcomes, reverse("services:fleet"), "Back to the fleet"
    )
