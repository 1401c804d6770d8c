from tests.console.access.roles import MANAGED, PROJECT, REQUEST, SEEN, SERVICE, STAFF
from tests.support import catalog, manifests

ROWS = [
    ("catalog:index", PROJECT, "get", SEEN),
    ("catalog:plan", [*PROJECT, "postgresql-production"], "get", SEEN),
    ("catalog:usage", PROJECT, "get", SEEN),
    ("catalog:usage-csv", PROJECT, "get", SEEN),
    ("catalog:all-usage", [], "get", STAFF),
    ("catalog:all-usage-csv", [], "get", STAFF),
    ("catalog:overview", [], "get", STAFF),
    ("catalog:revisions", ["postgresql-production"], "get", STAFF),
    ("catalog:adopt", ["postgresql-production"], "post", (403, 403, 403, 403, 403, 302, 403)),
    ("services:list", PROJECT, "get", SEEN),
    ("services:operations", PROJECT, "get", SEEN),
    ("services:create", PROJECT, "get", MANAGED),
    ("services:create", PROJECT, "post", (422, 422, 403, 403, 404, 403, 403)),
    ("services:detail", SERVICE, "get", SEEN),
    ("services:service-operations", SERVICE, "get", SEEN),
    ("services:backups", SERVICE, "get", SEEN),
    ("services:yaml", SERVICE, "get", SEEN),
    ("services:certificate", SERVICE, "get", (200, 200, 200, 200, 404, 403, 403)),
    ("services:reveal", SERVICE, "post", (422, 422, 422, 403, 404, 403, 403)),
    ("services:reveal", SERVICE, "get", (405,) * 7),
    ("services:create-credential", SERVICE, "post", (302, 302, 403, 403, 404, 403, 403)),
    ("services:settings", SERVICE, "get", MANAGED),
    ("services:settings", SERVICE, "post", (422, 422, 403, 403, 404, 403, 403)),
    ("services:delete", SERVICE, "get", MANAGED),
    ("services:delete", SERVICE, "post", (422, 422, 403, 403, 404, 403, 403)),
    ("services:request-operation", [*SERVICE, "Scale"], "get", (200, 200, 403, 403, 404, 200, 403)),
    (
        "services:request-operation",
        [*SERVICE, "Scale"],
        "post",
        (422, 422, 403, 403, 404, 422, 403),
    ),
    ("services:operation", REQUEST, "get", SEEN),
    ("services:cancel", REQUEST, "post", (302, 302, 403, 403, 404, 302, 403)),
    ("services:fleet", [], "get", STAFF),
    ("approvals:inbox", [], "get", STAFF),
    ("approvals:history", [], "get", STAFF),
    ("approvals:review", REQUEST, "get", STAFF),
    ("approvals:review", REQUEST, "post", (403, 403, 403, 403, 403, 422, 403)),
]


def prepare(pages):
    service = catalog.whole(catalog.running("orders"))
    service["status"] |= {
        "credentials": [{"role": "owner", "username": "app", "version": 1}],
        "endpoints": [
            {
                "name": "read-write",
                "addresses": [{"host": "localhost", "port": 5432}],
                "tls": {"negotiation": "postgres", "caCertificate": "PEM"},
                "verification": "Verified",
                "lastProbe": {"message": ""},
            }
        ],
    }
    request = manifests.scale(service, 4)
    request["metadata"]["name"] = "grow"
    pages.put(service, catalog.stored(request, phase="AwaitingApproval"))
