from desk.models import Note
from mirror.models import Service
from tests.console.access.roles import SERVICE, STAFF, ending

AUDITORS = (200, 403, 403, 403, 404, 200, 200)
ROWS = [
    ("frame", [], "get", (302,) * 7),
    ("theme", [], "post", (302,) * 7),
    ("healthz", [], "get", (200,) * 7),
    # There is no cluster.
    ("readyz", [], "get", (503,) * 7),
    ("desk:search", [], "get", STAFF),
    ("desk:search", [], "get", STAFF, "q=localhost"),
    ("desk:status", [], "get", STAFF),
    ("desk:service", SERVICE, "get", STAFF),
    ("desk:service", ["globex-web", "sessions"], "get", STAFF),
    ("desk:service", SERVICE, "post", ending(422, STAFF)),
    ("desk:bundle", SERVICE, "get", STAFF),
    ("desk:audit", [], "get", STAFF),
    ("desk:audit-csv", [], "get", STAFF),
    ("catalog:organization-usage", ["acme"], "get", AUDITORS),
    ("catalog:organization-usage-csv", ["acme"], "get", AUDITORS),
    ("desk:organization-audit", ["acme"], "get", AUDITORS),
    ("desk:organization-audit-csv", ["acme"], "get", AUDITORS),
]


def prepare(pages):
    uid, text = Service.objects.get(name="orders").uid, "They run a sale every Friday."
    Note.objects.create(service_uid=uid, author=pages.users["support"], text=text, request_key="a")
