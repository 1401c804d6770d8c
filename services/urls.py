"""The console's routes for services, their operations and the fleet."""

from django.urls import URLPattern, URLResolver, include, path

from services.views import (
    access,
    brokered,
    bulk_operations,
    create,
    credentials,
    deleted,
    downloads,
    edits,
    lifecycle,
    lists,
    operations,
    restores,
    service,
    storage,
    telemetry,
)

_service_patterns = [
    path("", service.overview, name="detail"),
    path("operations/", service.operations, name="service-operations"),
    path("operations/new/<slug:type_>/", operations.new, name="request-operation"),
    path("backups/", service.backups, name="backups"),
    path("download/", downloads.download, name="download"),
    path("drill/", restores.drill, name="drill"),
    path("clean-up/", storage.clean_up, name="clean-up"),
    path("yaml/", service.manifest, name="yaml"),
    path("yaml/edit/", edits.edit_yaml, name="edit-yaml"),
    path("metrics/", telemetry.metrics, name="metrics"),
    path("logs/", telemetry.logs, name="logs"),
    path("access/", access.index, name="access"),
    path("access/superuser/", access.superuser, name="reveal-superuser"),
    path("access/<slug:kind>/new/", access.add, name="add-access"),
    path("access/<slug:kind>/<str:item>/edit/", access.edit, name="edit-access"),
    path("access/<slug:kind>/<str:item>/remove/", access.remove, name="remove-access"),
    path("settings/", edits.settings, name="settings"),
    path("delete/", lifecycle.delete, name="delete"),
    path("retry/", brokered.retry, name="retry"),
    path("abandon/", brokered.abandon, name="abandon"),
    path("clear-frozen/", lifecycle.reclaim, name="clear-frozen"),
    path("credential/", credentials.create, name="create-credential"),
    path("credential/reveal/", credentials.reveal, name="reveal"),
    path("ca.crt", credentials.certificate, name="certificate"),
]
_project_patterns: list[URLPattern | URLResolver] = [
    # Not below services/, where it would hide a service named "create".
    path("create/", create.create, name="create"),
    path("create/<str:plan>/", brokered.order, name="order"),
    path("services/", lists.project_services, name="list"),
    path("services/<slug:name>/", include(_service_patterns)),
    path("deleted/", deleted.index, name="deleted"),
    path("deleted/<slug:service_uid>/", deleted.remove, name="purge"),
    path("restore/<slug:service_uid>/", restores.restore_to_new, name="restore"),
    path("operations/", operations.list_for_project, name="operations"),
    path("operations/<str:name>/", operations.detail, name="operation"),
    path("operations/<str:name>/cancel/", operations.cancel, name="cancel"),
    path("operations/<str:name>/comment/", operations.comment, name="comment"),
]

app_name = "services"
urlpatterns = [
    path("p/<slug:namespace>/", include(_project_patterns)),
    path("fleet/", lists.fleet, name="fleet"),
    path("fleet/export.csv", lists.export, name="fleet-csv"),
    path("fleet/operate/", bulk_operations.request_bulk_operation, name="bulk-operation"),
]
