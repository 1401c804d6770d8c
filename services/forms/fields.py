"""Form fields that several service forms share."""

from collections.abc import Iterable
from typing import Any

from django import forms

from chandlery.contract.kinds.common import DeletionPolicy
from chandlery.contract.kinds.plan import PlanBackup, PlanSpec
from chandlery.contract.names import MAX_DISPLAY_NAME_LENGTH, MAX_SERVICE_NAME_LENGTH
from chandlery.core.ui.forms import CountField, OptionsField
from chandlery.core.ui.labels import DELETION_POLICY_LABELS

_POLICY_DESCRIPTIONS = {
    DeletionPolicy.RETAIN: (
        "The engine, its data and its passwords keep working, unmanaged, until an admin removes it."
        " No more backups are taken; earlier ones can be restored until they expire."
    ),
    DeletionPolicy.SNAPSHOT_AND_DELETE: (
        "The engine and its data are removed only once a final backup has been verified."
        " That and earlier ones can be restored until they expire."
    ),
    DeletionPolicy.DELETE: (
        "The engine and its data are gone for good. No final backup is taken; earlier ones can be"
        " restored until they expire."
    ),
}
_POLICY_DESCRIPTIONS_WITHOUT_BACKUPS = {
    policy: f"{_POLICY_DESCRIPTIONS[policy].partition('. ')[0]}. The plan has no backups."
    for policy in (DeletionPolicy.RETAIN, DeletionPolicy.DELETE)
}


def deletion_policy_field(plan: PlanSpec | None, **options: Any) -> forms.Field:
    allowed: Iterable[DeletionPolicy] = plan.allowed_deletion_policies if plan else DeletionPolicy
    hints = _POLICY_DESCRIPTIONS | (
        {} if plan is None or plan.backup.enabled else _POLICY_DESCRIPTIONS_WITHOUT_BACKUPS
    )
    choices = {policy: (DELETION_POLICY_LABELS[policy], hints[policy]) for policy in allowed}
    return OptionsField(choices, DeletionPolicy, **options)


def name_field() -> forms.Field:
    return forms.CharField(
        help_text=f"Up to {MAX_SERVICE_NAME_LENGTH} lowercase letters, digits and hyphens."
        " It cannot change later.",
        widget=name_input(),
    )


def display_name_field() -> forms.Field:
    return forms.CharField(
        help_text="Shown in the console. Its name stays the same everywhere else.",
        max_length=MAX_DISPLAY_NAME_LENGTH,
        required=False,
    )


def credential_field() -> forms.Field:
    return forms.BooleanField(
        label="Create a credential now",
        help_text="The credential is kept as a Secret in the project, and shown only on request.",
        required=False,
        initial=True,
    )


def deletion_protection_field() -> forms.Field:
    return forms.BooleanField(
        label="Protect from deletion",
        help_text="Nobody can delete it, here or with kubectl, until this is turned off.",
        required=False,
    )


def backup_fields(limits: PlanBackup) -> dict[str, forms.Field]:
    """Returns the schedule and retention fields. An empty one follows the plan."""
    minutes = limits.min_schedule_interval_minutes
    return {
        "backup_schedule": forms.CharField(
            label="Schedule",
            help_text=f"Cron in UTC, at least {minutes} minutes apart.",
            widget=forms.TextInput({"placeholder": limits.schedule or "On request only"}),
            required=False,
        ),
        "backup_days": CountField(
            label="Days to keep each",
            help_text=f"{limits.min_retention_days} to {limits.max_retention_days}.",
            widget=forms.NumberInput({"placeholder": limits.retention_days}),
            required=False,
        ),
    }


def own_store_fields(endpoints: Iterable[str]) -> dict[str, forms.Field]:
    """Returns the fields for a bucket of the tenant's own, at one of the plan's endpoints."""
    choices = [("", "The provider's"), *((each, f"My own, at {each}") for each in endpoints)]
    return {
        # Not a ChoiceField: the plan's own rule validates the value, and says what to choose.
        "store_endpoint": forms.CharField(
            label="Bucket for the backups",
            help_text="It cannot change later.",
            widget=forms.Select(choices=choices),
            required=False,
        ),
        "store_bucket": forms.CharField(
            label="Your bucket's name",
            help_text="The bucket must exist.",
            widget=name_input(),
            max_length=63,
            required=False,
        ),
        "store_secret": forms.CharField(
            label="Secret with its keys",
            help_text="In this project, with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.",
            widget=name_input(),
            max_length=253,
            required=False,
        ),
    }


def confirmation_field(name: str) -> forms.Field:
    return forms.CharField(label=f"Type {name} to confirm", required=False, widget=name_input())


def name_input() -> forms.TextInput:
    return forms.TextInput({"autocomplete": "off", "autocapitalize": "none", "spellcheck": "false"})
