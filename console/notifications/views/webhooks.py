"""A project's webhooks and, without a namespace, the providers'."""

from datetime import timedelta

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from chandlery.contract.meta import Json
from chandlery.core.accounts.actor import actor_of
from chandlery.core.ui.forms import new_request_key, posted, render_form
from chandlery.core.ui.live import is_htmx
from console.notifications import badges, pausing
from console.notifications.channels.webhook import old_secret_ends_at
from console.notifications.commands import webhooks as commands
from console.notifications.forms import KeyForm, NewWebhookForm, RetryForm, WebhookForm
from console.notifications.models import Webhook
from console.notifications.scope import Scope
from console.notifications.topics import WEBHOOK_TOPICS, Topic
from console.notifications.views.deliveries import render_deliveries, saying_refusals

_FORM = "notifications/webhooks/form.html"
_PAGES = ("edit", "pause", "test", "retry", "rotate", "delete")
_SECRET_TO_SHOW = "webhook-secret-request"  # noqa: S105
_SHOWN_WITHIN = timedelta(minutes=5)


@require_safe
def index(request: HttpRequest, namespace: str = "") -> HttpResponse:
    scope = Scope.for_read(actor_of(request), namespace)
    context = {
        "scope": scope,
        "rows": [_described(scope, hook) for hook in scope.webhooks],
        "new_url": scope.url("webhook-new") if scope.can_change else "",
        "most": commands.MOST_WEBHOOKS,
    }
    return render(request, "notifications/webhooks/list.html", context)


@require_http_methods(["GET", "POST"])
def new(request: HttpRequest, namespace: str = "") -> HttpResponse:
    actor = actor_of(request)
    scope, form = Scope.for_change(actor, namespace), NewWebhookForm(posted(request))
    if form.is_valid():
        with form.catch_errors():
            key = form.cleaned_data["request_key"]
            hook = commands.create(actor, namespace, form.to_input(), key)
            request.session[_SECRET_TO_SHOW] = key
            return redirect(scope.url("webhook", hook.uid))
    return render_form(request, _FORM, form, {"scope": scope})


@require_safe
def detail(request: HttpRequest, uid: str, namespace: str = "") -> HttpResponse:
    scope = Scope.for_read(actor_of(request), namespace)
    hook = scope.get_webhook(uid)
    abandonment = pausing.abandonment(hook) if hook.paused else ""

    def context() -> Json:
        links = {page: scope.url(f"webhook-{page}", uid) for page in _PAGES}
        return _described(scope, hook) | {
            "links": links,
            "retry_url": links["retry"] if scope.can_change and not hook.paused else "",
            "abandonment": abandonment,
            "request_key": new_request_key(),
            "secret": _secret_to_show(request, hook),
            "old_secret_ends_at": old_secret_ends_at(hook),
        }

    state = (
        hook.name,
        hook.origin,
        hook.format,
        hook.topics,
        hook.paused,
        hook.problem,
        abandonment,
    )
    template = "notifications/webhooks/detail.html"
    return render_deliveries(request, template, hook.deliveries.all(), context, state)


@require_http_methods(["GET", "POST"])
def edit(request: HttpRequest, uid: str, namespace: str = "") -> HttpResponse:
    context = _to_change(request, uid, namespace)
    hook = context["hook"]
    current = {"name": hook.name, "format": hook.format, "topics": hook.topics}
    form = WebhookForm(posted(request), initial=current)
    form.fields["url"].widget.attrs["placeholder"] = f"{hook.origin}/…"
    if form.is_valid():
        with form.catch_errors():
            commands.edit(actor_of(request), namespace, uid, form.to_input())
            messages.success(request, "The webhook is saved.")
            return redirect(context["url"])
    return render_form(request, _FORM, form, context)


@require_POST
def pause(request: HttpRequest, uid: str, namespace: str = "") -> HttpResponse:
    context = _to_change(request, uid, namespace)
    commands.set_paused(actor_of(request), namespace, uid, paused="resume" not in request.POST)
    return redirect(context["url"])


@require_POST
def send_test(request: HttpRequest, uid: str, namespace: str = "") -> HttpResponse:
    context, form = _to_change(request, uid, namespace), KeyForm(request.POST)
    if form.is_valid():
        with saying_refusals(request):
            commands.send_test(actor_of(request), namespace, uid, form.cleaned_data["request_key"])
    return redirect(context["url"])


@require_POST
def retry(request: HttpRequest, uid: str, namespace: str = "") -> HttpResponse:
    context, form = _to_change(request, uid, namespace), RetryForm(request.POST)
    if form.is_valid():
        delivery, attempts = form.cleaned_data["delivery"], form.cleaned_data["attempts"]
        with saying_refusals(request):
            commands.retry(actor_of(request), namespace, uid, delivery, attempts)
    return redirect(context["url"])


@require_http_methods(["GET", "POST"])
def rotate(request: HttpRequest, uid: str, namespace: str = "") -> HttpResponse:
    context, form = _to_change(request, uid, namespace), KeyForm(posted(request))
    if form.is_valid():
        key = form.cleaned_data["request_key"]
        commands.rotate_secret(actor_of(request), namespace, uid, key)
        request.session[_SECRET_TO_SHOW] = key
        return redirect(context["url"])
    return render_form(request, "notifications/webhooks/rotate.html", form, context)


@require_http_methods(["GET", "POST"])
def delete(request: HttpRequest, uid: str, namespace: str = "") -> HttpResponse:
    actor = actor_of(request)
    scope = Scope.for_change(actor, namespace)
    if request.method == "GET":
        context = _described(scope, scope.get_webhook(uid))
        return render(request, "notifications/webhooks/delete.html", context)
    commands.delete(actor, namespace, uid)
    messages.success(request, "The webhook is deleted.")
    return redirect(scope.url())


def _to_change(request: HttpRequest, uid: str, namespace: str) -> Json:
    scope = Scope.for_change(actor_of(request), namespace)
    return _described(scope, scope.get_webhook(uid))


def _described(scope: Scope, hook: Webhook) -> Json:
    return {
        "scope": scope,
        "hook": hook,
        "url": scope.url("webhook", hook.uid),
        "state": badges.of_webhook(hook),
        "topics": [Topic(each).label for each in hook.topics],
        "all_topics": len(hook.topics) == len(WEBHOOK_TOPICS),
    }


def _secret_to_show(request: HttpRequest, hook: Webhook) -> str:
    """Once, to the session that has just made it. The session never holds the secret itself."""
    if is_htmx(request) or request.session.get(_SECRET_TO_SHOW) != hook.secret_request:
        return ""
    del request.session[_SECRET_TO_SHOW]
    return hook.secret if timezone.now() - hook.secret_made_at < _SHOWN_WITHIN else ""
