from collections.abc import Iterable
from typing import Any

from django import forms

from contract.kinds.common import DeletionPolicy
from contract.kinds.plan import PlanSpec
from ui.forms import OptionsField

_POLICIES = {
    DeletionPolicy.RETAIN: (
        "Keep it running",
        "The engine, its data and its Secrets stay, but are no longer managed or backed up.",
    ),
    DeletionPolicy.SNAPSHOT_AND_DELETE: (
        "Back up, then delete",
        "The engine and its data are removed only once a final backup has been verified.",
    ),
    DeletionPolicy.DELETE: (
        "Delete everything",
        "The engine and its data are gone for good. Its backups can be restored until they expire.",
    ),
}


def policy_title(policy: DeletionPolicy) -> str:
    return _POLICIES[policy][0]


def deletion_policy_field(plan: PlanSpec | None, **options: Any) -> forms.Field:
    allowed: Iterable[DeletionPolicy] = plan.allowed_deletion_policies if plan else DeletionPolicy
    return OptionsField(
        {policy: _POLICIES[policy] for policy in allowed}, DeletionPolicy, **options
    )


def protection_field() -> forms.Field:
    return forms.BooleanField(
        label="Protect from deletion",
        help_text="Nobody can delete it, here or with kubectl, until this is turned off.",
        required=False,
    )
