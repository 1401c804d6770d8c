"""Commands that declare and lift change freezes."""

from collections.abc import Iterator
from datetime import UTC, datetime

from chandlery.contract.errors import Problem, refuse_if_any
from chandlery.contract.kinds import ChangeFreeze
from chandlery.contract.kinds.change_freeze import MAX_FREEZE_LENGTH, ChangeFreezeSpec
from chandlery.contract.meta import utc_now
from chandlery.contract.names import derived_name
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.freezes import format_freeze
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.models import Organization
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.audit.record import audit_action
from chandlery.core.mirror.models import FreezeRecord
from chandlery.core.resources import writes

_MAX_YEARS_AHEAD = 10


def create_freeze(
    actor: Actor,
    reason: str,
    starts_at: datetime | None,
    ends_at: datetime,
    organization: str,
    request_key: str,
) -> str:
    """Declares a freeze and returns its name. With no start, it starts now."""
    authorize(actor, Action.DECIDE)
    # Named after the request's key, so that a form sent twice declares one freeze.
    name = derived_name("freeze", f"{request_key}/{reason}/{starts_at}/{ends_at}/{organization}")
    with audit_action(actor.origin, "freeze.create", name=name, organization=organization) as entry:
        if existing := FreezeRecord.objects.filter(name=name).first():
            entry.record_repeat(existing.uid)
            return name
        starts_at = starts_at or utc_now()
        refuse_if_any(_validate_freeze(reason, starts_at, ends_at, organization))
        spec = ChangeFreezeSpec(
            reason=reason,
            starts_at=starts_at.astimezone(UTC).replace(microsecond=0),
            ends_at=ends_at.astimezone(UTC).replace(microsecond=0),
            organization=organization or None,
        )
        entry.detail["message"] = format_freeze(spec)
        entry.record_change({}, spec.to_json())
        freeze = ChangeFreeze(
            metadata=writes.build_request_metadata(actor, "", name, request_key), spec=spec
        )
        # "Now" differs between two attempts.
        writes.create_from_form(actor, entry, freeze, "freeze", varying=["startsAt"])
    return name


def delete_freeze(actor: Actor, row: FreezeRecord) -> None:
    """Deletes a freeze. What it has held back may start at once."""
    authorize(actor, Action.DECIDE)
    spec = row.resource.spec
    with audit_action(
        actor.origin, "freeze.delete", name=row.name, organization=spec.organization or ""
    ) as entry:
        entry.uid, entry.detail["message"] = row.uid, format_freeze(spec)
        entry.record_change(spec.to_json(), {})
        writes.delete_resource(actor, entry, row.resource)


def _validate_freeze(
    reason: str, starts_at: datetime, ends_at: datetime, organization: str
) -> Iterator[Problem]:
    now, invalid = utc_now(), Reason.INVALID_INPUT
    if not reason:
        yield Problem(invalid, "Say why. Tenants read this.", "reason")
    if organization and not Organization.objects.filter(slug=organization).exists():
        yield Problem(invalid, f"There is no organization “{organization}”.", "organization")
    if ends_at <= max(starts_at, now):
        yield Problem(invalid, "The end must be in the future, and after the start.", "endsAt")
    elif ends_at - starts_at > MAX_FREEZE_LENGTH:
        yield Problem(invalid, f"A freeze lasts at most {MAX_FREEZE_LENGTH.days} days.", "endsAt")
    elif starts_at.year > now.year + _MAX_YEARS_AHEAD:
        yield Problem(invalid, f"A freeze must start within {_MAX_YEARS_AHEAD} years.", "startsAt")
