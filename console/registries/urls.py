from django.urls import include, path, re_path

from console.registries.views import changing, preview, reading, removals, templates

# Those that were made with kubectl may have dots in their names.
_NAME = r"(?P<name>[-.a-z0-9]+)"
_REGISTRY, _TEMPLATE = f"^registries/{_NAME}", f"^tenant-templates/{_NAME}"

_pages = [
    path("registries/", reading.index, name="list"),
    # Not below registries/, where it would hide a registry of that name.
    path("new-registry/", changing.new, name="new"),
    re_path(f"{_REGISTRY}/$", reading.detail, name="detail"),
    re_path(f"{_REGISTRY}/edit/$", changing.edit, name="edit"),
    re_path(f"{_REGISTRY}/sync/$", changing.sync, name="sync"),
    re_path(f"{_REGISTRY}/removals/$", removals.held, name="held"),
    re_path(f"{_REGISTRY}/delete/$", removals.delete_registry, name="delete"),
    re_path(f"{_REGISTRY}/new-template/$", templates.new, name="new-template"),
    re_path(f"{_TEMPLATE}/$", reading.template, name="template"),
    re_path(f"{_TEMPLATE}/edit/$", templates.edit, name="edit-template"),
    re_path(f"{_TEMPLATE}/preview/$", preview.of_template, name="preview"),
    re_path(f"{_TEMPLATE}/delete/$", removals.delete_template, name="delete-template"),
    re_path(f"^tenants/{_NAME}/$", reading.tenant, name="tenant"),
]

app_name = "registries"
urlpatterns = [path("p/<slug:namespace>/", include(_pages))]
