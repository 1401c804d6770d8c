"""The URLs of the REST API and its documentation."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import URLPattern, path
from django.views.decorators.http import require_safe
from django.views.generic import RedirectView

from console.api import reference
from console.api.openapi import build_openapi_document
from console.api.root import api


@require_safe
def openapi(request: HttpRequest) -> HttpResponse:
    return JsonResponse(build_openapi_document())


app_name = "api"
urlpatterns = [
    path("", RedirectView.as_view(pattern_name="api:docs"), name="api-root"),
    path("openapi.json", openapi, name="openapi"),
    path("docs", reference.reference_page, name="docs"),
    *api.urls[0],
]
# No session is needed: endpoints require a token, and the document holds no tenant data.
for pattern in urlpatterns:
    assert isinstance(pattern, URLPattern)
    login_not_required(pattern.callback)
