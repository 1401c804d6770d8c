"""The pages on which a provider runs, reschedules or cancels a request, and the consent."""

from collections.abc import Callable
from functools import partial

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods, require_POST

from approvals import rescheduling
from approvals.schedule_forms import CancelForm, ConsentForm, RescheduleForm, RunNowForm
from chandlery.contract.errors import ChandleryError
from chandlery.contract.rules.schedules import show_time
from chandlery.core.accounts.actor import actor_of
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.ui.forms import posted, render_form
from chandlery.core.ui.zones import zone_of
from services.queries import access_operation
from services.requests import Request, read_requests


@require_http_methods(["GET", "POST"])
def run_now(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    return _change(request, namespace, name, "Run now", RunNowForm)


@require_http_methods(["GET", "POST"])
def reschedule(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    return _change(
        request, namespace, name, "Reschedule", partial(RescheduleForm, zone_of(request))
    )


@require_http_methods(["GET", "POST"])
def cancel(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    return _change(request, namespace, name, "Cancel request", CancelForm)


@require_POST
def consent(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    actor, form = actor_of(request), ConsentForm(request.POST)
    row = access_operation(actor, namespace, name, Action.MANAGE)
    if not form.is_valid():
        messages.error(request, "The form is incomplete. Reload the page and try again.")
        return redirect(row)
    try:
        rescheduling.consent(actor, row, form.cleaned_data["run_at"])
    except ChandleryError as error:
        messages.error(request, str(error))
    return redirect(row)


def _change(
    request: HttpRequest, namespace: str, name: str, verb: str, make_form: Callable[..., RunNowForm]
) -> HttpResponse:
    actor = actor_of(request)
    authorize(actor, Action.OVERSEE)

    def read() -> Request:
        return read_requests([access_operation(actor, namespace, name, Action.DECIDE)])[0]

    item = read()
    if request.method == "GET" and not item.operation.waiting:
        messages.error(request, "This operation has already started or ended.")
        return redirect(item.row)
    version = rescheduling.schedule_version(item.operation)
    form = make_form(posted(request), initial={"run_at": item.following_window})
    cancelling = isinstance(form, CancelForm)
    if form.is_valid():
        values = form.cleaned_data
        with form.catch_errors():
            if cancelling:
                rescheduling.cancel(actor, item.row, values["version"], values["note"])
            else:
                run_at = values.get("run_at")
                rescheduling.reschedule(actor, item.row, values["version"], run_at, values["note"])
            messages.success(request, _outcome(read()))
            return redirect(item.row)
        item = read()
        version = rescheduling.schedule_version(item.operation)
    context = {"item": item, "verb": verb, "version": version, "cancelling": cancelling}
    return render_form(request, "approvals/reschedule.html", form, context)


def _outcome(item: Request) -> str:
    what, run_at = f"“{item.title}” on {item.row.service_name}", item.operation.run_at
    if item.operation.withdrawn or run_at is None:
        return f"You cancelled {what}."
    if item.timing.proposed:
        return f"You asked the project to agree to run {what} on {show_time(run_at)}."
    return f"You set {what} to start on {show_time(run_at)}."
