"""The pages that run, reschedule or cancel a request, or consent to its time."""

from collections.abc import Callable
from functools import partial

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods, require_POST

from approvals import rescheduling
from approvals.schedule_forms import CancelForm, ConsentForm, RescheduleForm, RunNowForm
from chandlery.contract.rules.schedules import format_time
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.ui.errors import flash_errors
from chandlery.core.ui.forms import get_post_data, render_form
from chandlery.core.ui.time_zones import get_time_zone
from services.operation_info import OperationInfo, describe_operations
from services.queries import access_operation


@require_http_methods(["GET", "POST"])
def run_now(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    return _handle_schedule_form(request, namespace, name, "Run now", RunNowForm)


@require_http_methods(["GET", "POST"])
def reschedule(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    make_form = partial(RescheduleForm, get_time_zone(request))
    return _handle_schedule_form(request, namespace, name, "Reschedule", make_form)


@require_http_methods(["GET", "POST"])
def cancel(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    return _handle_schedule_form(request, namespace, name, "Cancel request", CancelForm)


@require_POST
def consent(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    actor, form = get_actor(request), ConsentForm(request.POST)
    row = access_operation(actor, namespace, name, Action.MANAGE)
    if not form.is_valid():
        messages.error(request, "The form is incomplete. Reload the page and try again.")
        return redirect(row)
    with flash_errors(request):
        rescheduling.consent_to_proposed_time(actor, row, form.cleaned_data["run_at"])
    return redirect(row)


def _handle_schedule_form(
    request: HttpRequest, namespace: str, name: str, verb: str, make_form: Callable[..., RunNowForm]
) -> HttpResponse:
    actor = get_actor(request)
    authorize(actor, Action.OVERSEE)

    def read() -> OperationInfo:
        return describe_operations([access_operation(actor, namespace, name, Action.DECIDE)])[0]

    item = read()
    if request.method == "GET" and not item.operation.waiting:
        messages.error(request, "This operation has already started or ended.")
        return redirect(item.row)
    form = make_form(get_post_data(request), initial={"run_at": item.following_window})
    cancelling = isinstance(form, CancelForm)
    if form.is_valid():
        seen, note = form.cleaned_data["version"], form.cleaned_data["note"]
        with form.catch_errors():
            if cancelling:
                rescheduling.cancel_as_provider(actor, item.row, seen, note)
            else:
                run_at = form.cleaned_data.get("run_at")
                rescheduling.reschedule_operation(actor, item.row, seen, run_at, note)
            messages.success(request, _format_success_message(read()))
            return redirect(item.row)
        item = read()
    version = rescheduling.schedule_version(item.operation)
    context = {"item": item, "verb": verb, "version": version, "cancelling": cancelling}
    return render_form(request, "approvals/reschedule.html", form, context)


def _format_success_message(item: OperationInfo) -> str:
    what, run_at = f"“{item.title}” on {item.row.service_name}", item.operation.run_at
    if item.operation.withdrawn or run_at is None:
        return f"You cancelled {what}."
    if item.timing.proposed:
        return f"You asked the project to agree to run {what} on {format_time(run_at)}."
    return f"You set {what} to start on {format_time(run_at)}."
