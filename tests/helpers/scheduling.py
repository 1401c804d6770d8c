"""Times, windows and change freezes, as providers and tenants write them."""

from datetime import timedelta

from chandlery.contract.meta import utc_now
from chandlery.contract.rules.schedules import format_timestamp
from tests.helpers import catalog, manifests

APPROVED_WINDOW = "chandlery.internal/approved-window"
DECIDED_AGAIN = "chandlery.internal/decided-again"
RUN_AT = "chandlery.internal/run-at"
SCHEDULED_BY = "chandlery.internal/scheduled-by"
CONSENT = "chandlery.internal/consent"
CONSENTED_BY = "chandlery.internal/consented-by"
CANCEL_NOTE = "chandlery.internal/cancel-note"


def in_hours(hours):
    return format_timestamp(utc_now() + timedelta(hours=hours))


def open_window():
    """Returns a maintenance window that opened an hour or two ago, and is open for two more."""
    opened = utc_now() - timedelta(hours=1)
    return {"day": f"{opened:%a}", "startHour": opened.hour, "durationMinutes": 240}


def freeze(name, organization=None, from_hours=-1, to_hours=5):
    spec = {"reason": f"The {name}", "startsAt": in_hours(from_hours), "endsAt": in_hours(to_hours)}
    return {
        "apiVersion": manifests.OWN_API,
        "kind": "ChangeFreeze",
        "metadata": {"name": name},
        "spec": spec | ({"organization": organization} if organization else {}),
    }


def stored_freeze(name, *arguments, **options):
    """Builds a stored change freeze whose UID equals its name."""
    manifest = freeze(name, *arguments, **options)
    manifest["metadata"]["uid"] = name
    return catalog.stored(manifest)
