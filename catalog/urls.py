"""Routes for the catalog, plans and usage."""

from django.urls import path

from catalog.views import provider, tenant, usage

app_name = "catalog"
urlpatterns = [
    path("p/<slug:namespace>/catalog/", tenant.index, name="index"),
    path("p/<slug:namespace>/catalog/<str:name>/", tenant.plan_detail, name="plan"),
    path("p/<slug:namespace>/usage/", usage.usage_report, name="usage"),
    path("p/<slug:namespace>/usage.csv", usage.export_csv, name="usage-csv"),
    path("o/<slug:organization>/usage/", usage.usage_report, name="organization-usage"),
    path("o/<slug:organization>/usage.csv", usage.export_csv, name="organization-usage-csv"),
    path("plans/", provider.overview, name="overview"),
    path("plans/<str:name>/", provider.revisions, name="revisions"),
    path("plans/<str:name>/adopt/", provider.adopt, name="adopt"),
    path("usage/", usage.usage_report, name="all-usage"),
    path("usage.csv", usage.export_csv, name="all-usage-csv"),
]
