from collections.abc import Mapping
from typing import Any, ClassVar

from django import forms

from chandlery.contract.kinds import DeletedService, ManagedService
from chandlery.contract.kinds.common import DeletionPolicy
from chandlery.contract.rules.unlogged import backup_warning
from chandlery.core.ui.forms import Form, OptionsField
from services.commands.lifecycle import ExpectedVersion, PurgeTarget
from services.forms.fields import confirmation_field, deletion_policy_field

_BROKERED_POLICY_OPTIONS = {
    DeletionPolicy.DELETE: (
        "Ask its broker to delete it",
        "Its credentials are revoked, and then its data is gone for good. If the broker refuses,"
        " the service stays alive, and its Secrets get new credentials.",
    )
}


class DeleteServiceForm(Form):
    """Remembers which version of the service the user saw."""

    FIELD_FOR_PATH: ClassVar[Mapping[str, str]] = {"deletionPolicy": "deletion_policy"}

    uid = forms.CharField(widget=forms.HiddenInput, max_length=64)
    generation = forms.IntegerField(widget=forms.HiddenInput)

    def __init__(self, service: ManagedService, data: Mapping[str, Any] | None) -> None:
        initial = {
            "uid": service.uid,
            "generation": service.metadata.generation,
            "deletion_policy": service.spec.deletion_policy,
        }
        super().__init__(data, initial=initial)
        pins = service.status.pins
        self.fields["deletion_policy"] = deletion_policy_field(
            pins.plan if pins else None, label="What happens to its data"
        )
        self.backup_warning = backup_warning(service)
        if service.brokered:
            self.fields["deletion_policy"] = OptionsField(
                _BROKERED_POLICY_OPTIONS, DeletionPolicy, label="What happens to its data"
            )
            self.initial["deletion_policy"] = DeletionPolicy.DELETE
        self.fields["confirmation"] = confirmation_field(service.name)

    def expected_version(self) -> ExpectedVersion:
        return ExpectedVersion(self.cleaned_data["uid"], self.cleaned_data["generation"])

    def refresh_generation(self, service: ManagedService) -> None:
        """The user has now been told of any edit, so sending the form again may overrule it."""
        self.data = dict(self.data.items()) | {"generation": service.metadata.generation}


class PurgeForm(Form):
    def __init__(self, left: DeletedService, backups: int, data: Mapping[str, Any] | None) -> None:
        super().__init__(data)
        options = {}
        if left.engine:
            after = "Its backups stay, and lack what was written since they were taken."
            options[PurgeTarget.ENGINE] = (
                "The engine",
                f"Its data and Secrets go too. {after if backups else 'It has no backup.'}",
            )
        if backups:
            options[PurgeTarget.BACKUPS] = "The backups", "Nothing can be restored from them again."
        if left.engine and backups:
            options[PurgeTarget.EVERYTHING] = "Both", "Nothing is left of its data."
        self.fields["what"] = OptionsField(
            options, PurgeTarget, label="What to remove", initial=next(iter(options), None)
        )
        self.fields["confirmation"] = confirmation_field(left.spec.service_ref.name)
