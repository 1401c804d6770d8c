"""Access rows for rescheduling and change freezes."""

from tests.console.access.roles import MANAGERS, PROJECT, PROVIDERS, READERS, STAFF, with_status
from tests.helpers import scheduling

_LATER = [*PROJECT, "later"]
ROWS = [
    *(
        (f"approvals:{page}", _LATER, method, with_status(code, PROVIDERS))
        for page in ("run-now", "reschedule", "cancel")
        for method, code in (("get", 200), ("post", 422))
    ),
    ("approvals:consent", _LATER, "post", with_status(302, MANAGERS)),
    ("approvals:freezes", [], "get", STAFF),
    ("approvals:declare-freeze", [], "get", PROVIDERS),
    ("approvals:declare-freeze", [], "post", with_status(422, PROVIDERS)),
    ("approvals:lift-freeze", ["sale"], "get", PROVIDERS),
    ("approvals:lift-freeze", ["sale"], "post", with_status(302, PROVIDERS)),
]
_TIME = {"runAt": scheduling.in_hours(30)}
_FREEZE = {"reason": "The sale.", "endsAt": scheduling.in_hours(30)}
ENDPOINTS = [
    ("api:list_schedule", [], "get", STAFF),
    ("api:run_now", _LATER, "post", with_status(503, PROVIDERS)),
    ("api:reschedule", _LATER, "post", with_status(503, PROVIDERS), _TIME),
    ("api:cancel_request", _LATER, "post", with_status(503, PROVIDERS), {"note": "Not needed."}),
    ("api:consent_to_time", _LATER, "post", with_status(409, MANAGERS), _TIME),
    ("api:list_project_freezes", PROJECT, "get", READERS),
    ("api:list_freezes", [], "get", STAFF),
    ("api:declare_freeze", [], "post", with_status(503, PROVIDERS), _FREEZE),
    ("api:read_freeze", ["sale"], "get", STAFF),
    ("api:lift_freeze", ["sale"], "delete", with_status(503, PROVIDERS)),
]


def prepare(pages):
    pages.put(scheduling.stored_freeze("sale", "acme", from_hours=400, to_hours=450))
