"""Serves the pages for a project's webhooks or, without a namespace, the providers'."""

from datetime import timedelta

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from chandlery.contract.meta import Json
from chandlery.core.accounts.actor import get_actor
from chandlery.core.ui.forms import get_post_data, new_request_key, render_form
from chandlery.core.ui.live import is_htmx
from console.notifications import auto_pause, badges
from console.notifications.channels.webhook import get_old_secret_expiry
from console.notifications.commands import webhooks as commands
from console.notifications.forms import (
    DeliveryRetryForm,
    NewWebhookForm,
    RequestKeyForm,
    WebhookForm,
)
from console.notifications.models import Webhook
from console.notifications.scope import WebhookScope
from console.notifications.topics import WEBHOOK_TOPICS, Topic
from console.notifications.views.deliveries import flash_refusals, render_deliveries

_FORM_TEMPLATE = "notifications/webhooks/form.html"
_ACTION_PAGES = ("edit", "pause", "test", "retry", "rotate", "delete")
_SECRET_REQUEST_SESSION_KEY = "webhook-secret-request"  # noqa: S105
_SECRET_DISPLAY_PERIOD = timedelta(minutes=5)


@require_safe
def index(request: HttpRequest, namespace: str = "") -> HttpResponse:
    scope = WebhookScope.for_read(get_actor(request), namespace)
    context = {
        "scope": scope,
        "rows": [_build_context(scope, hook) for hook in scope.webhooks],
        "new_url": scope.url("webhook-new") if scope.can_change else "",
        "limit": commands.MAX_WEBHOOKS,
    }
    return render(request, "notifications/webhooks/list.html", context)


@require_http_methods(["GET", "POST"])
def new(request: HttpRequest, namespace: str = "") -> HttpResponse:
    actor = get_actor(request)
    scope, form = WebhookScope.for_change(actor, namespace), NewWebhookForm(get_post_data(request))
    if form.is_valid():
        with form.catch_errors():
            key = form.cleaned_data["request_key"]
            hook = commands.create(actor, namespace, form.to_input(), key)
            request.session[_SECRET_REQUEST_SESSION_KEY] = key
            return redirect(scope.url("webhook", hook.uid))
    return render_form(request, _FORM_TEMPLATE, form, {"scope": scope})


@require_safe
def detail(request: HttpRequest, uid: str, namespace: str = "") -> HttpResponse:
    scope = WebhookScope.for_read(get_actor(request), namespace)
    hook = scope.get_webhook(uid)
    orphan_reason = auto_pause.get_orphan_reason(hook) if hook.paused else ""

    def context() -> Json:
        links = {page: scope.url(f"webhook-{page}", uid) for page in _ACTION_PAGES}
        return _build_context(scope, hook) | {
            "links": links,
            "retry_url": links["retry"] if scope.can_change and not hook.paused else "",
            "orphan_reason": orphan_reason,
            "request_key": new_request_key(),
            "secret": _reveal_new_secret_once(request, hook),
            "old_secret_ends_at": get_old_secret_expiry(hook),
        }

    settings = (hook.name, hook.origin, hook.format, hook.topics)
    state = (*settings, hook.paused, hook.last_error, orphan_reason)
    template = "notifications/webhooks/detail.html"
    return render_deliveries(request, template, hook.deliveries.all(), context, state)


@require_http_methods(["GET", "POST"])
def edit(request: HttpRequest, uid: str, namespace: str = "") -> HttpResponse:
    context = _build_context_for_update(request, uid, namespace)
    hook = context["hook"]
    current = {"name": hook.name, "format": hook.format, "topics": hook.topics}
    form = WebhookForm(get_post_data(request), initial=current)
    form.fields["url"].widget.attrs["placeholder"] = f"{hook.origin}/…"
    if form.is_valid():
        with form.catch_errors():
            commands.edit(get_actor(request), namespace, uid, form.to_input())
            messages.success(request, "The webhook is saved.")
            return redirect(context["url"])
    return render_form(request, _FORM_TEMPLATE, form, context)


@require_POST
def pause(request: HttpRequest, uid: str, namespace: str = "") -> HttpResponse:
    context = _build_context_for_update(request, uid, namespace)
    commands.set_paused(get_actor(request), namespace, uid, paused="resume" not in request.POST)
    return redirect(context["url"])


@require_POST
def send_test(request: HttpRequest, uid: str, namespace: str = "") -> HttpResponse:
    context, form = _build_context_for_update(request, uid, namespace), RequestKeyForm(request.POST)
    if form.is_valid():
        with flash_refusals(request):
            commands.send_test(get_actor(request), namespace, uid, form.cleaned_data["request_key"])
    return redirect(context["url"])


@require_POST
def retry(request: HttpRequest, uid: str, namespace: str = "") -> HttpResponse:
    context = _build_context_for_update(request, uid, namespace)
    form = DeliveryRetryForm(request.POST)
    if form.is_valid():
        delivery, attempts = form.cleaned_data["delivery"], form.cleaned_data["attempts"]
        with flash_refusals(request):
            commands.retry(get_actor(request), namespace, uid, delivery, attempts)
    return redirect(context["url"])


@require_http_methods(["GET", "POST"])
def rotate(request: HttpRequest, uid: str, namespace: str = "") -> HttpResponse:
    context = _build_context_for_update(request, uid, namespace)
    form = RequestKeyForm(get_post_data(request))
    if form.is_valid():
        key = form.cleaned_data["request_key"]
        commands.rotate_secret(get_actor(request), namespace, uid, key)
        request.session[_SECRET_REQUEST_SESSION_KEY] = key
        return redirect(context["url"])
    return render_form(request, "notifications/webhooks/rotate.html", form, context)


@require_http_methods(["GET", "POST"])
def delete(request: HttpRequest, uid: str, namespace: str = "") -> HttpResponse:
    actor = get_actor(request)
    scope = WebhookScope.for_change(actor, namespace)
    if request.method == "GET":
        context = _build_context(scope, scope.get_webhook(uid))
        return render(request, "notifications/webhooks/delete.html", context)
    commands.delete(actor, namespace, uid)
    messages.success(request, "The webhook is deleted.")
    return redirect(scope.url())


def _build_context_for_update(request: HttpRequest, uid: str, namespace: str) -> Json:
    scope = WebhookScope.for_change(get_actor(request), namespace)
    return _build_context(scope, scope.get_webhook(uid))


def _build_context(scope: WebhookScope, hook: Webhook) -> Json:
    return {
        "scope": scope,
        "hook": hook,
        "url": scope.url("webhook", hook.uid),
        "state": badges.get_webhook_badge(hook),
        "topics": [Topic(topic).label for topic in hook.topics],
        "all_topics": len(hook.topics) == len(WEBHOOK_TOPICS),
    }


def _reveal_new_secret_once(request: HttpRequest, hook: Webhook) -> str:
    """Returns a new secret once, to the session that generated it. The session never stores it."""
    requested = request.session.get(_SECRET_REQUEST_SESSION_KEY) == hook.secret_request_key
    if is_htmx(request) or not requested:
        return ""
    del request.session[_SECRET_REQUEST_SESSION_KEY]
    return hook.secret if timezone.now() - hook.secret_created_at < _SECRET_DISPLAY_PERIOD else ""
