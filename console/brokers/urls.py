"""Routes for brokers and presets."""

from django.urls import URLPattern, include, path, re_path

from console.brokers.views import presets, project_access, read, write


def _build_broker_patterns(prefix: str) -> list[URLPattern]:
    return [
        path("brokers/", read.index, name=f"{prefix}list"),
        # Not below brokers/, where it would hide a broker of that name.
        path("new-broker/", write.new, name=f"{prefix}new"),
        path("brokers/<slug:name>/", read.detail, name=f"{prefix}detail"),
        path("brokers/<slug:name>/edit/", write.edit, name=f"{prefix}edit"),
        path("brokers/<slug:name>/relist/", write.relist, name=f"{prefix}relist"),
        path("brokers/<slug:name>/remove/", write.remove, name=f"{prefix}remove"),
    ]


_project_patterns = _build_broker_patterns("project-")
_project_access_patterns = [
    path("allow-brokers/", project_access.set_allowed, {"allowed": True}, name="allow"),
    path("withdraw-brokers/", project_access.set_allowed, {"allowed": False}, name="disallow"),
]
# A preset created with kubectl may have dots in its name.
_PRESET_PATH = r"^presets/(?P<name>[-.a-z0-9]+)"

app_name = "brokers"
urlpatterns = [
    path("", include(_build_broker_patterns(""))),
    path("brokers/<slug:name>/plans/<slug:plan>/new-preset/", presets.new, name="new-preset"),
    re_path(rf"{_PRESET_PATH}/edit/$", presets.edit, name="edit-preset"),
    re_path(rf"{_PRESET_PATH}/withdraw/$", presets.withdraw, name="withdraw-preset"),
    path("p/<slug:namespace>/", include(_project_patterns)),
    path("o/<slug:organization>/projects/<slug:project>/", include(_project_access_patterns)),
]

# The menu item of each page. Other pages belong to the providers' brokers.
NAV_SECTIONS = {
    f"{app_name}:{page.name}": section
    for section, pages in (
        ("own-brokers", _project_patterns),
        ("organization", _project_access_patterns),
    )
    for page in pages
}
