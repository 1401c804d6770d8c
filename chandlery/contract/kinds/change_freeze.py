"""The ChangeFreeze kind: a period in which disruptive operations wait."""

from datetime import datetime, timedelta

from pydantic import Field

from chandlery.contract.meta import Model, PrinterColumn, Resource, build_api_type, cel_rules
from chandlery.contract.names import DNS_LABEL, INTERNAL_GROUP, MAX_LABEL_LENGTH

MAX_FREEZE_LENGTH = timedelta(days=366)
MAX_FREEZE_REASON_LENGTH = 200


class ChangeFreezePeriod(Model):
    starts_at: datetime
    """When the freeze begins (RFC 3339)."""
    ends_at: datetime
    """When the freeze ends (RFC 3339)."""
    reason: str = Field(min_length=1, max_length=MAX_FREEZE_REASON_LENGTH)
    """The reason for the freeze, which tenants can read."""


class ChangeFreezeSpec(ChangeFreezePeriod):
    model_config = cel_rules(
        ("self.endsAt > self.startsAt", "endsAt must be after startsAt"),
        (
            f"self.endsAt - self.startsAt <= duration('{MAX_FREEZE_LENGTH.days * 24}h')",
            f"a freeze lasts at most {MAX_FREEZE_LENGTH.days} days",
        ),
        (
            "self.startsAt.getFullYear() >= 2000 && self.startsAt.getFullYear() < 3000",
            "startsAt must be in the years 2000 to 2999",
        ),
    )

    organization: str | None = Field(None, max_length=MAX_LABEL_LENGTH, pattern=DNS_LABEL)
    """The slug of the organization whose services the freeze covers. If absent, it covers all."""


class ChangeFreeze(Resource):
    """A period in which no disruptive operation starts, except a Failover."""

    API = build_api_type("ChangeFreeze", "changefreezes", namespaced=False, group=INTERNAL_GROUP)
    COLUMNS = (
        PrinterColumn("Organization", ".spec.organization"),
        PrinterColumn("Starts", ".spec.startsAt"),
        PrinterColumn("Ends", ".spec.endsAt"),
        PrinterColumn("Reason", ".spec.reason"),
    )

    spec: ChangeFreezeSpec
    """The period of the freeze, and the organization that it covers."""
