"""Routes for search, status, the support tab and the audit record."""

from django.urls import path

from console.support.views import audit, lookups, service

app_name = "support"
urlpatterns = [
    path("search/", lookups.service_search, name="search"),
    path("status/", lookups.system_status, name="status"),
    path("p/<slug:namespace>/services/<slug:name>/support/", service.support_tab, name="service"),
    path("p/<slug:namespace>/services/<slug:name>/events/", service.events_tab, name="events"),
    path(
        "p/<slug:namespace>/services/<slug:name>/bundle.zip", service.download_bundle, name="bundle"
    ),
    path("audit/", audit.event_list, name="audit"),
    path("audit/export.csv", audit.export_csv, name="audit-csv"),
    path("o/<slug:organization>/audit/", audit.event_list, name="organization-audit"),
    path("o/<slug:organization>/audit/export.csv", audit.export_csv, name="organization-audit-csv"),
]
