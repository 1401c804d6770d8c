"""The fields that choose what to restore: a backup, or a target time."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django import forms
from django.utils import timezone

from chandlery.contract.kinds import ServiceBackup
from chandlery.contract.rules.recovery import recoverable_ranges


class TargetTimeField(forms.DateTimeField):
    def __init__(self) -> None:
        super().__init__(
            label="Or a point in time",
            help_text="Such as 2026-03-01 14:30:00. In UTC, unless you add a zone such as +09:00.",
            required=False,
            widget=forms.TextInput({"autocomplete": "off"}),
            error_messages={"invalid": "Write the date and time, as in 2026-03-01 14:30:00."},
        )

    def to_python(self, value: Any) -> datetime | None:
        text = str(value or "").strip().removesuffix("UTC").strip()
        parsed: datetime | None = super().to_python(text)
        return parsed and parsed.replace(microsecond=0)


def backup_field(backups: Sequence[ServiceBackup]) -> forms.Field:
    """Returns a select field for `backups`, which are newest first."""
    options = [
        (b.name, f"{b.status.backup.completed_at:%a %d %b %Y, %H:%M} UTC, {b.spec.origin.lower()}")
        for b in backups
    ]
    has_archive = recoverable_ranges(backups, timezone.now())
    return forms.CharField(
        label="Backup",
        help_text="Used unless you give a point in time." if has_archive else "",
        required=False,
        initial=options[0][0] if options else None,
        widget=forms.Select(choices=options),
    )
