"""The REST API. Each role calls it with a personal token of every scope that is open to them."""

from chandlery.core.mirror.models import Service
from tests.console.access import schedule
from tests.console.access.roles import (
    EVERYONE,
    MANAGED,
    OPERATED,
    PROJECT,
    PROVIDERS,
    REQUEST,
    SEEN,
    SERVICE,
    STAFF,
    ending,
)
from tests.helpers import fleet

ROWS = [
    ("api:openapi", [], "get", EVERYONE),
    ("api:docs", [], "get", EVERYONE),
    ("api:api-root", [], "get", (302,) * 7),
]
PUBLIC = {row[0] for row in ROWS}

_MEMBERS = (200, 200, 200, 200, 404, 403, 403)
_BINDING, _BACKUP = [*SERVICE, "shop-api"], [*PROJECT, "nightly"]
# Not the number that the waiting request asks for, which would be refused as a repeat.
_SCALE = {"type": "Scale", "parameters": {"instances": 2}, "reason": "Reads are slow."}
_NEW = {"name": "carts", "plan": "postgresql-development"}
# In place of a query string, a dict is a JSON body. 503: all was in order, but for a cluster.
ENDPOINTS = [
    ("api:read_identity", [], "get", EVERYONE),
    ("api:list_plans", PROJECT, "get", SEEN),
    ("api:read_plan", [*PROJECT, "postgresql-production"], "get", SEEN),
    ("api:list_services", PROJECT, "get", SEEN),
    ("api:create_service", PROJECT, "post", ending(503, MANAGED), _NEW),
    ("api:read_service", SERVICE, "get", SEEN),
    ("api:edit_service", SERVICE, "patch", ending(503, MANAGED), {"displayName": "Orders"}),
    ("api:delete_service", SERVICE, "delete", ending(503, MANAGED), "confirmation=orders"),
    ("api:list_fleet", [], "get", STAFF),
    ("api:list_operation_types", SERVICE, "get", SEEN),
    ("api:preview_operation", SERVICE, "post", OPERATED, _SCALE),
    ("api:request_operation", SERVICE, "post", ending(503, OPERATED), _SCALE),
    ("api:list_operations", PROJECT, "get", SEEN),
    ("api:read_operation", REQUEST, "get", SEEN),
    ("api:cancel_operation", REQUEST, "post", (503, 503, 403, 403, 404, 409, 403)),
    ("api:read_connection", SERVICE, "get", _MEMBERS),
    ("api:reveal_credential", SERVICE, "post", (409, 409, 409, 403, 404, 403, 403)),
    ("api:list_bindings", SERVICE, "get", _MEMBERS),
    ("api:create_binding", SERVICE, "post", ending(503, MANAGED), {"name": "jobs"}),
    ("api:read_binding", _BINDING, "get", _MEMBERS),
    ("api:edit_binding", _BINDING, "patch", ending(503, MANAGED), {"workload": None}),
    ("api:delete_binding", _BINDING, "delete", ending(503, MANAGED)),
    ("api:list_backups", PROJECT, "get", SEEN),
    ("api:read_backup", _BACKUP, "get", SEEN),
    ("api:restore_backup", _BACKUP, "post", ending(503, MANAGED), {"name": "copy"}),
    ("api:list_approvals", [], "get", STAFF),
    ("api:read_approval", REQUEST, "get", STAFF),
    ("api:approve", REQUEST, "post", ending(503, PROVIDERS)),
    ("api:reject", REQUEST, "post", ending(503, PROVIDERS), {"note": "Not this week."}),
    *schedule.ENDPOINTS,
    ("api:list_audit_events", [], "get", STAFF),
    ("api:list_audit_events", [], "get", (200, 403, 403, 403, 404, 200, 200), "organization=acme"),
]


def prepare(pages):
    pages.put(fleet.backup(Service.objects.get(name="orders").resource, 57, name="nightly"))
