from django.urls import include, path

from console import health
from ui import theme

urlpatterns = [
    path("", include("accounts.urls")),
    path("", include("catalog.urls")),
    path("", include("services.urls")),
    path("", include("approvals.urls")),
    path("theme/", theme.choose, name="theme"),
    path("readyz", health.readyz, name="readyz"),
]
