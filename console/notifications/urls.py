"""Routes the pages for notifications, the mail log and webhooks."""

from django.urls import URLPattern, include, path

from console.notifications.views import deliveries, personal, webhooks


def _build_webhook_patterns(prefix: str) -> list[URLPattern]:
    return [
        path("", webhooks.index, name=f"{prefix}webhooks"),
        path("new/", webhooks.new, name=f"{prefix}webhook-new"),
        path("<slug:uid>/", webhooks.detail, name=f"{prefix}webhook"),
        path("<slug:uid>/edit/", webhooks.edit, name=f"{prefix}webhook-edit"),
        path("<slug:uid>/pause/", webhooks.pause, name=f"{prefix}webhook-pause"),
        path("<slug:uid>/test/", webhooks.send_test, name=f"{prefix}webhook-test"),
        path("<slug:uid>/retry/", webhooks.retry, name=f"{prefix}webhook-retry"),
        path("<slug:uid>/rotate/", webhooks.rotate, name=f"{prefix}webhook-rotate"),
        path("<slug:uid>/delete/", webhooks.delete, name=f"{prefix}webhook-delete"),
    ]


_project_patterns = _build_webhook_patterns("project-")

app_name = "notifications"
urlpatterns = [
    path("notifications/", personal.notice_list, name="list"),
    path("notifications/<int:notice_id>/", personal.open_notice, name="open"),
    path("notifications/read/", personal.mark_all_read, name="read-all"),
    path("notifications/choices/", personal.edit_preferences, name="choices"),
    path("notifications/mail/", deliveries.mail_log, name="mail"),
    path("notifications/mail/retry/", deliveries.mail_retry, name="mail-retry"),
    path("notifications/webhooks/", include(_build_webhook_patterns(""))),
    path("p/<slug:namespace>/webhooks/", include(_project_patterns)),
]

# The menu item that each page belongs to. The other pages belong to the bell.
NAV_SECTIONS = {f"{app_name}:{page.name}": "webhooks" for page in _project_patterns}
