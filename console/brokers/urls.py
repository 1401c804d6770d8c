from django.urls import URLPattern, include, path, re_path

from console.brokers.views import allowance, changing, presets, reading


def _broker_pages(prefix: str) -> list[URLPattern]:
    return [
        path("brokers/", reading.index, name=f"{prefix}list"),
        # Not below brokers/, where it would hide a broker of that name.
        path("new-broker/", changing.new, name=f"{prefix}new"),
        path("brokers/<slug:name>/", reading.detail, name=f"{prefix}detail"),
        path("brokers/<slug:name>/edit/", changing.edit, name=f"{prefix}edit"),
        path("brokers/<slug:name>/relist/", changing.relist, name=f"{prefix}relist"),
        path("brokers/<slug:name>/remove/", changing.remove, name=f"{prefix}remove"),
    ]


_of_a_project = _broker_pages("project-")
_allowance = [
    path("allow-brokers/", allowance.decide, {"allowed": True}, name="allow"),
    path("withdraw-brokers/", allowance.decide, {"allowed": False}, name="disallow"),
]
# One that was made with kubectl may have dots in its name.
_PRESET = r"^presets/(?P<name>[-.a-z0-9]+)"

app_name = "brokers"
urlpatterns = [
    path("", include(_broker_pages(""))),
    path("brokers/<slug:name>/plans/<slug:plan>/new-preset/", presets.new, name="new-preset"),
    re_path(rf"{_PRESET}/edit/$", presets.edit, name="edit-preset"),
    re_path(rf"{_PRESET}/withdraw/$", presets.withdraw, name="withdraw-preset"),
    path("p/<slug:namespace>/", include(_of_a_project)),
    path("o/<slug:organization>/projects/<slug:project>/", include(_allowance)),
]

# The menu item under which each page lies. The rest lie under the providers' brokers.
SECTIONS = {
    f"{app_name}:{page.name}": section
    for section, pages in (("own-brokers", _of_a_project), ("organization", _allowance))
    for page in pages
}
