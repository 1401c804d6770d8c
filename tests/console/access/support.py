"""Access rows for the support pages, the audit log and the health checks."""

from chandlery.core.mirror.models import Service
from console.support.models import StaffNote
from tests.console.access.roles import SERVICE, STAFF, with_status

AUDITORS = (200, 403, 403, 403, 404, 200, 200)
ROWS = [
    ("frame", [], "get", (302,) * 7),
    ("theme", [], "post", (302,) * 7),
    ("healthz", [], "get", (200,) * 7),
    # There is no cluster.
    ("readyz", [], "get", (503,) * 7),
    ("support:search", [], "get", STAFF),
    ("support:search", [], "get", STAFF, "q=localhost"),
    ("support:status", [], "get", STAFF),
    ("support:service", SERVICE, "get", STAFF),
    ("support:service", ["globex-web", "sessions"], "get", STAFF),
    ("support:service", SERVICE, "post", with_status(422, STAFF)),
    ("support:bundle", SERVICE, "get", STAFF),
    ("support:audit", [], "get", STAFF),
    ("support:audit-csv", [], "get", STAFF),
    ("catalog:organization-usage", ["acme"], "get", AUDITORS),
    ("catalog:organization-usage-csv", ["acme"], "get", AUDITORS),
    ("support:organization-audit", ["acme"], "get", AUDITORS),
    ("support:organization-audit-csv", ["acme"], "get", AUDITORS),
]


def prepare(pages):
    uid, text = Service.objects.get(name="orders").uid, "They run a sale every Friday."
    StaffNote.objects.create(
        service_uid=uid, author=pages.users["support"], text=text, request_key="a"
    )
