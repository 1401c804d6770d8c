"""Serves a user's inbox and notification preferences."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from chandlery.contract.meta import Json
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.mail_server import get_mail_folder
from chandlery.core.ui.forms import get_post_data, render_form
from chandlery.core.ui.live import render_live
from chandlery.core.ui.paging import get_page
from console.notifications import badges
from console.notifications.audience import get_preferences
from console.notifications.commands import personal
from console.notifications.forms import MarkAllReadForm, NotificationPreferencesForm
from console.notifications.queries import list_notices


@require_safe
def notice_list(request: HttpRequest) -> HttpResponse:
    notices = list_notices(get_actor(request).user)
    only_unread = request.GET.get("show") == "unread"
    newest = notices.values_list("id", flat=True).first()

    def context() -> Json:
        visible = notices.filter(read=False) if only_unread else notices
        page = get_page(request, visible.select_related("notification__project__organization"))
        rows = [(notice, badges.get_event_badge(notice.notification)) for notice in page]
        return {"page": page, "rows": rows, "newest": newest, "only_unread": only_unread}

    # The page layout's poll state already includes the unread count.
    return render_live(request, "notifications/list.html", newest, context)


@require_safe
def open_notice(request: HttpRequest, notice_id: int) -> HttpResponse:
    actor = get_actor(request)
    notification = personal.mark_read(actor, notice_id)
    return redirect(notification.path_for(staff=bool(actor.user.staff_role)))


@require_POST
def mark_all_read(request: HttpRequest) -> HttpResponse:
    form = MarkAllReadForm(request.POST)
    if form.is_valid():
        personal.mark_all_read(get_actor(request), form.cleaned_data["newest"])
    return redirect("notifications:list")


@require_http_methods(["GET", "POST"])
def edit_preferences(request: HttpRequest) -> HttpResponse:
    actor = get_actor(request)
    form = NotificationPreferencesForm(get_post_data(request), get_preferences(actor.user))
    if form.is_valid():
        restore = "restore" in request.POST
        personal.set_preferences(actor, {} if restore else form.to_preferences())
        message = "The defaults for your role are back." if restore else "Your choices are saved."
        messages.success(request, message)
        return redirect("notifications:choices")
    context = {
        "customized": actor.user.notification_preferences.exists(),
        "mail_goes_to_folder": bool(get_mail_folder()),
    }
    return render_form(request, "notifications/preferences.html", form, context)
