"""Several requests at once. Each is decided by itself, and has its own result."""

from collections import defaultdict
from functools import partial

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from approvals.commands import NOTE, WHY_NOT, decide, is_own
from approvals.forms import VerdictForm
from catalog.limits import exceeded_budgets, has_budget
from catalog.queries import snapshot
from chandlery.contract.kinds.operation import Decision
from chandlery.contract.quantities import show_count
from chandlery.core.accounts.actor import Actor, actor_of
from chandlery.core.accounts.models import Project
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.mirror.models import Operation
from chandlery.core.ui.forms import posted, render_form
from chandlery.core.ui.live import PAGE_SIZE
from chandlery.core.ui.outcomes import (
    RESULT,
    Outcome,
    attempt,
    redirect_to_outcomes,
    render_outcomes,
)
from services.requests import Request, read_requests


@require_http_methods(["GET", "POST"])
def several(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    authorize(actor, Action.DECIDE)
    if RESULT in request.GET:
        return render_outcomes(request)
    uids = list(dict.fromkeys(request.GET.getlist("uid")))
    if not 0 < len(uids) <= PAGE_SIZE:
        messages.error(request, f"Tick between 1 and {PAGE_SIZE} requests.")
        return redirect("approvals:inbox")
    rows = Operation.objects.in_bulk(uids, field_name="uid")
    items = read_requests(rows[uid] for uid in uids if uid in rows)
    form = VerdictForm(posted(request))
    if (
        form.is_valid()
        and form.chosen_decision is Decision.REJECTED
        and not form.cleaned_data[NOTE]
    ):
        form.add_error(NOTE, WHY_NOT)
    if not form.is_valid():
        shown = [(each, is_own(actor, each.operation)) for each in items]
        decidable = [item for item, own in shown if item.operation.awaits_decision and not own]
        context = {
            "items": shown,
            "decidable": decidable,
            "over_budget": _over_budget_together(decidable),
        }
        return render_form(request, "approvals/several.html", form, context)
    outcomes = [
        attempt(
            each.title,
            _whose(each),
            each.row.get_absolute_url(),
            partial(_decide, actor, each, form),
        )
        for each in items
    ]
    outcomes += [
        Outcome("A request", uid[:64], "", False, "It no longer exists.")
        for uid in uids
        if uid not in rows
    ]
    done = sum(each.done for each in outcomes)
    heading = f"{form.chosen_decision.capitalize()} {done} of {show_count(len(uids), 'request')}"
    return redirect_to_outcomes(
        request, heading, outcomes, reverse("approvals:inbox"), "Back to the inbox"
    )


def _over_budget_together(items: list[Request]) -> list[str]:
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
        for organization, shapes in changes.items()
        if len(shapes) > 1
        for total, budget in exceeded_budgets(organization, snapshot(), shapes)
    ]


def _whose(item: Request) -> str:
    return f"{item.row.namespace} / {item.row.service_name}"


def _decide(actor: Actor, item: Request, form: VerdictForm) -> str:
    note = form.cleaned_data[NOTE]
    decide(
        actor,
        item.row,
        item.row.uid,
        form.chosen_decision,
        note,
        in_window=form.in_window,
        expected_window=form.get_expected_window(item.row.uid),
    )
    return f"{form.chosen_decision.capitalize()}{form.message_suffix}."
