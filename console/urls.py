"""The root URL configuration."""

from django.urls import include, path

from chandlery.core.rest.middleware import API_ROOT
from chandlery.core.ui import theme
from console import errors, health, page_layout

urlpatterns = [
    path("", include("chandlery.core.accounts.urls")),
    path("", include("catalog.urls")),
    path("", include("services.urls")),
    path("", include("console.brokers.urls")),
    path("", include("console.registries.urls")),
    path("", include("approvals.urls")),
    path("", include("console.notifications.urls")),
    path("", include("console.support.urls")),
    path(API_ROOT, include("console.api.urls")),
    path("frame/", page_layout.poll_updates, name="frame"),
    path("theme/", theme.set_theme, name="theme"),
    path("readyz", health.readyz, name="readyz"),
    path("healthz", health.healthz, name="healthz"),
]
handler500 = errors.server_error
