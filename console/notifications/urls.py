from django.urls import URLPattern, include, path

from console.notifications.views import deliveries, personal, webhooks


def _webhook_pages(prefix: str) -> list[URLPattern]:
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


_of_a_project = _webhook_pages("project-")

app_name = "notifications"
urlpatterns = [
    path("notifications/", personal.notices, name="list"),
    path("notifications/<int:notice_id>/", personal.follow, name="open"),
    path("notifications/read/", personal.read_all, name="read-all"),
    path("notifications/choices/", personal.choices, name="choices"),
    path("notifications/mail/", deliveries.mail, name="mail"),
    path("notifications/mail/retry/", deliveries.mail_retry, name="mail-retry"),
    path("notifications/webhooks/", include(_webhook_pages(""))),
    path("p/<slug:namespace>/webhooks/", include(_of_a_project)),
]

# The menu item under which each page lies. The rest lie under the bell.
SECTIONS = {f"{app_name}:{page.name}": "webhooks" for page in _of_a_project}
