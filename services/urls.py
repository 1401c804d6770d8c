from django.urls import URLPattern, URLResolver, include, path

from services.views import (
    create,
    credentials,
    lifecycle,
    lists,
    many,
    operations,
    restores,
    service,
)

_service = [
    path("", service.overview, name="detail"),
    path("operations/", service.operations, name="service-operations"),
    path("operations/new/<slug:type_>/", operations.new, name="request-operation"),
    path("backups/", service.backups, name="backups"),
    path("drill/", restores.drill, name="drill"),
    path("yaml/", service.manifest, name="yaml"),
    path("settings/", lifecycle.settings, name="settings"),
    path("delete/", lifecycle.delete, name="delete"),
    path("clear-frozen/", lifecycle.thaw, name="clear-frozen"),
    path("credential/", credentials.create, name="create-credential"),
    path("credential/reveal/", credentials.reveal, name="reveal"),
    path("ca.crt", credentials.certificate, name="certificate"),
]
_project: list[URLPattern | URLResolver] = [
    # Not below services/, where it would hide a service named "create".
    path("create/", create.create, name="create"),
    path("services/", lists.project_services, name="list"),
    path("services/<slug:name>/", include(_service)),
    path("deleted/", restores.deleted, name="deleted"),
    path("restore/<slug:service_uid>/", restores.to_new, name="restore"),
    path("operations/", operations.in_project, name="operations"),
    path("operations/<str:name>/", operations.detail, name="operation"),
    path("operations/<str:name>/cancel/", operations.cancel, name="cancel"),
    path("operations/<str:name>/comment/", operations.comment, name="comment"),
]

app_name = "services"
urlpatterns = [
    path("p/<slug:namespace>/", include(_project)),
    path("fleet/", lists.fleet, name="fleet"),
    path("fleet/export.csv", lists.export, name="fleet-csv"),
    path("fleet/operate/", many.operate, name="operate-many"),
]
