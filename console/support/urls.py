from django.urls import path

from console.support.views import audit, lookups, service

app_name = "support"
urlpatterns = [
    path("search/", lookups.find, name="search"),
    path("status/", lookups.status, name="status"),
    path("p/<slug:namespace>/services/<slug:name>/support/", service.support, name="service"),
    path("p/<slug:namespace>/services/<slug:name>/events/", service.events, name="events"),
    path("p/<slug:namespace>/services/<slug:name>/bundle.zip", service.bundle, name="bundle"),
    path("audit/", audit.page, name="audit"),
    path("audit/export.csv", audit.export, name="audit-csv"),
    path("o/<slug:organization>/audit/", audit.page, name="organization-audit"),
    path("o/<slug:organization>/audit/export.csv", audit.export, name="organization-audit-csv"),
]
