"""Serves the staff's mail log, and renders the delivery list that webhook pages also use."""

from collections.abc import Callable

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from chandlery.contract.errors import ErrorHandler, RefusedError
from chandlery.contract.meta import Json
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.policy import Action, allowed_actions, authorize
from chandlery.core.ui.live import render_live
from chandlery.core.ui.paging import get_page
from chandlery.core.ui.search import all_words_filter
from console.notifications import badges
from console.notifications.commands.deliveries import retry_mail
from console.notifications.forms import DeliveryRetryForm
from console.notifications.health import mail_health
from console.notifications.models import Delivery

_MAX_SEARCH_LENGTH = 254


@require_safe
def mail_log(request: HttpRequest) -> HttpResponse:
    actor = get_actor(request)
    authorize(actor, Action.OVERSEE)
    search = request.GET.get("q", "").strip()[:_MAX_SEARCH_LENGTH]
    matches = all_words_filter(search.split(), "recipient__email")
    deliveries = Delivery.objects.filter(matches, webhook=None)
    may_retry = Action.ADMINISTER in allowed_actions(actor)
    retry_url = reverse("notifications:mail-retry") if may_retry else ""

    def context() -> Json:
        return {"search": search, "health": mail_health(), "retry_url": retry_url}

    return render_deliveries(request, "notifications/mail_log.html", deliveries, context)


@require_POST
def mail_retry(request: HttpRequest) -> HttpResponse:
    actor = get_actor(request)
    authorize(actor, Action.ADMINISTER)
    form = DeliveryRetryForm(request.POST)
    if form.is_valid():
        with flash_refusals(request):
            retry_mail(actor, form.cleaned_data["delivery"], form.cleaned_data["attempts"])
    return redirect("notifications:mail")


def render_deliveries(
    request: HttpRequest,
    template: str,
    deliveries: QuerySet[Delivery],
    context: Callable[[], Json],
    state: object = None,
) -> HttpResponse:
    newest_first = deliveries.select_related("notification", "recipient").order_by("-id")
    page = get_page(request, newest_first)
    rows = [(delivery, badges.get_delivery_badge(delivery)) for delivery in page]
    return render_live(
        request,
        template,
        (state, [(delivery.id, delivery.attempts, badge) for delivery, badge in rows]),
        lambda: context() | {"page": page, "deliveries": rows},
        busy=any(delivery.next_attempt_at and not delivery.can_retry for delivery in page),
    )


def flash_refusals(request: HttpRequest) -> ErrorHandler[RefusedError]:
    """Shows a refusal as a flash message, for a button that has no form to show it on."""
    return ErrorHandler(lambda refusal: messages.error(request, str(refusal)), RefusedError)
