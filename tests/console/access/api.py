"""The REST API. Each role calls it with a personal token of every scope that is open to them."""

from chandlery.core.mirror.models import Service
from tests.console.access import schedule
from tests.console.access.roles import (
    EVERYONE,
    MANAGERS,
    OPERATORS,
    PROJECT,
    PROVIDERS,
    READERS,
    REQUEST,
    SERVICE,
    STAFF,
    with_status,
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
    ("api:list_plans", PROJECT, "get", READERS),
    ("api:read_plan", [*PROJECT, "postgresql-production"], "get", READERS),
    ("api:list_services", PROJECT, "get", READERS),
    ("api:create_service", PROJECT, "post", with_status(503, MANAGERS), _NEW),
    ("api:read_service", SERVICE, "get", READERS),
    ("api:edit_service", SERVICE, "patch", with_status(503, MANAGERS), {"displayName": "Orders"}),
    ("api:delete_service", SERVICE, "delete", with_status(503, MANAGERS), "confirmation=orders"),
    ("api:list_fleet", [], "get", STAFF),
    ("api:list_operation_types", SERVICE, "get", READERS),
    ("api:preview_operation", SERVICE, "post", OPERATORS, _SCALE),
    ("api:request_operation", SERVICE, "post", with_status(503, OPERATORS), _SCALE),
    ("api:list_operations", PROJECT, "get", READERS),
    ("api:read_operation", REQUEST, "get", READERS),
    ("api:cancel_operation", REQUEST, "post", (503, 503, 403, 403, 404, 409, 403)),
    ("api:read_connection", SERVICE, "get", _MEMBERS),
    ("api:reveal_credential", SERVICE, "post", (409, 409, 409, 403, 404, 403, 403)),
    ("api:download_data", SERVICE, "post", (422, 422, 422, 403, 404, 403, 403)),
    ("api:start_cleanup", SERVICE, "post", with_status(409, OPERATORS)),
    ("api:list_bindings", SERVICE, "get", _MEMBERS),
    ("api:create_binding", SERVICE, "post", with_status(503, MANAGERS), {"name": "jobs"}),
    ("api:read_binding", _BINDING, "get", _MEMBERS),
    ("api:edit_binding", _BINDING, "patch", with_status(503, MANAGERS), {"workload": None}),
    ("api:delete_binding", _BINDING, "delete", with_status(503, MANAGERS)),
    ("api:list_backups", PROJECT, "get", READERS),
    ("api:read_backup", _BACKUP, "get", READERS),
    ("api:restore_backup", _BACKUP, "post", with_status(503, MANAGERS), {"name": "copy"}),
    ("api:list_approvals", [], "get", STAFF),
    ("api:read_approval", REQUEST, "get", STAFF),
    ("api:approve", REQUEST, "post", with_status(503, PROVIDERS)),
    ("api:reject", REQUEST, "post", with_status(503, PROVIDERS), {"note": "Not this week."}),
    *schedule.ENDPOINTS,
    ("api:list_audit_events", [], "get", STAFF),
    ("api:list_audit_events", [], "get", (200, 403, 403, 403, 404, 200, 200), "organization=acme"),
]


def prepare(pages):
    pages.put(fleet.backup(Service.objects.get(name="orders").resource, 57, name="nightly"))
