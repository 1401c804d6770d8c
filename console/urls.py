from django.urls import include, path

from console import errors, frame, health
from rest.middleware import ROOT
from ui import theme

urlpatterns = [
    path("", include("accounts.urls")),
    path("", include("catalog.urls")),
    path("", include("services.urls")),
    path("", include("brokers.urls")),
    path("", include("registries.urls")),
    path("", include("approvals.urls")),
    path("", include("notifications.urls")),
    path("", include("desk.urls")),
    path(ROOT, include("console.api.urls")),
    path("frame/", frame.updates, name="frame"),
    path("theme/", theme.choose, name="theme"),
    path("readyz", health.readyz, name="readyz"),
    path("healthz", health.healthz, name="healthz"),
]
handler500 = errors.server_error
