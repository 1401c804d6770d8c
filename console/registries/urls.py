"""Routes for registries, their templates and their tenants."""

from django.urls import include, path, re_path

from console.registries.views import preview, read, removals, templates, write

# Objects created with kubectl may have dots in their names.
_NAME_PATTERN = r"(?P<name>[-.a-z0-9]+)"
_REGISTRY_PATH, _TEMPLATE_PATH = (
    f"^registries/{_NAME_PATTERN}",
    f"^tenant-templates/{_NAME_PATTERN}",
)

_project_patterns = [
    path("registries/", read.index, name="list"),
    # Not below registries/, where it would hide a registry of that name.
    path("new-registry/", write.new, name="new"),
    re_path(f"{_REGISTRY_PATH}/$", read.detail, name="detail"),
    re_path(f"{_REGISTRY_PATH}/edit/$", write.edit, name="edit"),
    re_path(f"{_REGISTRY_PATH}/sync/$", write.sync, name="sync"),
    re_path(f"{_REGISTRY_PATH}/removals/$", removals.held_removals, name="held"),
    re_path(f"{_REGISTRY_PATH}/delete/$", removals.delete_registry, name="delete"),
    re_path(f"{_REGISTRY_PATH}/new-template/$", templates.new, name="new-template"),
    re_path(f"{_TEMPLATE_PATH}/$", read.template_detail, name="template"),
    re_path(f"{_TEMPLATE_PATH}/edit/$", templates.edit, name="edit-template"),
    re_path(f"{_TEMPLATE_PATH}/preview/$", preview.preview_template, name="preview"),
    re_path(f"{_TEMPLATE_PATH}/delete/$", removals.delete_template, name="delete-template"),
    re_path(f"^tenants/{_NAME_PATTERN}/$", read.tenant_detail, name="tenant"),
]

app_name = "registries"
urlpatterns = [path("p/<slug:namespace>/", include(_project_patterns))]
