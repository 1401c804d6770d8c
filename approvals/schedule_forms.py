"""The forms that change a request's time, cancel it, and declare a change freeze."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, ClassVar
from zoneinfo import ZoneInfo

from django import forms
from django.utils import timezone

from chandlery.contract.kinds.change_freeze import MAX_FREEZE_REASON_LENGTH
from chandlery.core.accounts.models import Organization
from chandlery.core.ui.forms import Form, NoteField, request_key_field


class LocalTimeField(forms.DateTimeField):
    """A date and time in the user's time zone, which the help text names."""

    def __init__(self, zone: ZoneInfo, label: str, hint: str = "", **options: Any) -> None:
        self.zone = zone
        super().__init__(
            label=label,
            help_text=f"In {zone.key}. {hint}".strip(),
            widget=forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M"),
            **options,
        )

    def prepare_value(self, value: Any) -> Any:
        with timezone.override(self.zone):
            return super().prepare_value(value)

    def to_python(self, value: Any) -> datetime | None:
        with timezone.override(self.zone):
            parsed: datetime | None = super().to_python(value)
        return parsed


class RunNowForm(Form):
    version = forms.CharField(widget=forms.HiddenInput, max_length=100)
    note = NoteField(label="Note to the tenant (optional)", required=False)


class RescheduleForm(RunNowForm):
    FIELD_FOR_PATH: ClassVar[Mapping[str, str]] = {"runAt": "run_at"}

    def __init__(self, zone: ZoneInfo, data: Mapping[str, Any] | None, **options: Any) -> None:
        super().__init__(data, **options)
        self.fields["run_at"] = LocalTimeField(zone, "Start at")


class CancelForm(RunNowForm):
    note = NoteField(label="Note to the tenant", help_text="Say why.", required=False)


class ConsentForm(Form):
    run_at = forms.DateTimeField()


class FreezeForm(Form):
    FIELD_FOR_PATH: ClassVar[Mapping[str, str]] = {"startsAt": "starts_at", "endsAt": "ends_at"}

    request_key = request_key_field()
    reason = forms.CharField(help_text="Tenants read this.", max_length=MAX_FREEZE_REASON_LENGTH)

    def __init__(self, zone: ZoneInfo, data: Mapping[str, Any] | None) -> None:
        super().__init__(data)
        organizations = Organization.objects.order_by("name").values_list("slug", "name")
        self.fields["organization"] = forms.ChoiceField(
            label="Applies to", required=False, choices=[("", "The whole fleet"), *organizations]
        )
        self.fields["starts_at"] = LocalTimeField(
            zone, "Starts", "Leave it empty to start now.", required=False
        )
        self.fields["ends_at"] = LocalTimeField(zone, "Ends")
