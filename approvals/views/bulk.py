"""The page that decides several requests at once, with a separate result for each."""

from collections import defaultdict
from functools import partial

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from approvals.commands import NOTE_FIELD, NOTE_REQUIRED_MESSAGE, is_own_request
from approvals.forms import BaseDecisionForm
from catalog.limits import has_budget, list_exceeded_budgets
from catalog.queries import load_catalog
from chandlery.contract.kinds.operation import Decision
from chandlery.contract.quantities import format_count
from chandlery.core.accounts.actor import Actor, get_actor
from chandlery.core.accounts.models import Project
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.mirror.models import Operation
from chandlery.core.ui.bulk_results import (
    RESULT_PARAMETER,
    BulkResult,
    redirect_to_bulk_results,
    render_bulk_results,
    run_bulk_item,
)
from chandlery.core.ui.forms import get_post_data, render_form
from chandlery.core.ui.paging import PAGE_SIZE
from services.operation_info import OperationInfo, describe_operations


@require_http_methods(["GET", "POST"])
def bulk_decide(request: HttpRequest) -> HttpResponse:
    actor = get_actor(request)
    authorize(actor, Action.DECIDE)
    if RESULT_PARAMETER in request.GET:
        return render_bulk_results(request)
    uids = list(dict.fromkeys(request.GET.getlist("uid")))
    if not 0 < len(uids) <= PAGE_SIZE:
        messages.error(request, f"Tick between 1 and {PAGE_SIZE} requests.")
        return redirect("approvals:inbox")
    rows = Operation.objects.in_bulk(uids, field_name="uid")
    items = describe_operations(rows[uid] for uid in uids if uid in rows)
    form = BaseDecisionForm(get_post_data(request))
    rejecting = form.is_valid() and form.chosen_decision is Decision.REJECTED
    if rejecting and not form.cleaned_data[NOTE_FIELD]:
        form.add_error(NOTE_FIELD, NOTE_REQUIRED_MESSAGE)
    if not form.is_valid():
        flagged = [(item, is_own_request(actor, item.operation)) for item in items]
        decidable = [item for item, mine in flagged if item.operation.awaits_decision and not mine]
        warnings = _list_combined_budget_warnings(decidable)
        context = {"items": flagged, "decidable": decidable, "over_budget": warnings}
        return render_form(request, "approvals/bulk_decide.html", form, context)
    outcomes = [
        run_bulk_item(
            item.title,
            f"{item.row.namespace} / {item.row.service_name}",
            item.row.get_absolute_url(),
            partial(_decide_one, actor, item, form),
        )
        for item in items
    ]
    outcomes += [
        BulkResult("A request", uid[:64], "", False, "This request no longer exists.")
        for uid in uids
        if uid not in rows
    ]
    done = sum(outcome.done for outcome in outcomes)
    heading = f"{form.chosen_decision.capitalize()} {done} of {format_count(len(uids), 'request')}"
    return redirect_to_bulk_results(
        request, heading, outcomes, reverse("approvals:inbox"), "Back to the inbox"
    )


def _list_combined_budget_warnings(items: list[OperationInfo]) -> list[str]:
    """Warns of budgets that requests exceed between them, though each alone may fit."""
    projects = Project.objects.select_related("organization").in_bulk(
        {item.row.namespace for item in items}, field_name="namespace"
    )
    changes = defaultdict(list)
    for item in items:
        project, preview = projects.get(item.row.namespace), item.preview and item.preview.effects
        if project and has_budget(project.organization) and preview and preview.resizes:
            changes[project.organization].append((preview.after, preview.before))
    return [
        f"Together, these take {organization} to about {total}, over its budget of {budget}."
        for organization, resizes in changes.items()
        if len(resizes) > 1
        for total, budget in list_exceeded_budgets(organization, load_catalog(), resizes)
    ]


def _decide_one(actor: Actor, item: OperationInfo, form: BaseDecisionForm) -> str:
    form.save(actor, item.row, item.row.uid)
    return f"{form.chosen_decision.capitalize()}{form.message_suffix}."
