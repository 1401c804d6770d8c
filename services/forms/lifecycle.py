"""Forms that delete a service and purge what it leaves."""

from collections.abc import Mapping
from typing import Any, ClassVar

from django import forms

from chandlery.contract.kinds import DeletedService, ManagedService
from chandlery.contract.rules.unlogged import backup_warning
from chandlery.core.ui.forms import Form, OptionsField
from services.backends.base import ServiceBackend
from services.commands.lifecycle import ExpectedVersion, PurgeTarget
from services.forms.fields import confirmation_field


class DeleteServiceForm(Form):
    """Confirms a deletion, with the version that the user saw for optimistic locking."""

    FIELD_FOR_PATH: ClassVar[Mapping[str, str]] = {"deletionPolicy": "deletion_policy"}

    uid = forms.CharField(widget=forms.HiddenInput, max_length=64)
    generation = forms.IntegerField(widget=forms.HiddenInput)

    def __init__(self, backend: ServiceBackend, data: Mapping[str, Any] | None) -> None:
        service = backend.service
        super().__init__(
            data, initial={"uid": service.uid, "generation": service.metadata.generation}
        )
        self.backup_warning = backup_warning(service)
        self.fields["deletion_policy"] = backend.deletion_policy_field("What happens to its data")
        self.fields["confirmation"] = confirmation_field(service.name)

    def expected_version(self) -> ExpectedVersion:
        return ExpectedVersion(self.cleaned_data["uid"], self.cleaned_data["generation"])

    def refresh_generation(self, service: ManagedService) -> None:
        """Updates the generation, so that a user who was told of an edit can submit again."""
        self.data = dict(self.data.items()) | {"generation": service.metadata.generation}


class PurgeForm(Form):
    def __init__(
        self, record: DeletedService, backups: int, data: Mapping[str, Any] | None
    ) -> None:
        super().__init__(data)
        options = {}
        if record.engine:
            after = "The backups stay, and lack what was written since they were taken."
            options[PurgeTarget.ENGINE] = (
                "The engine",
                f"The data and Secrets go too. {after if backups else 'There is no backup.'}",
            )
        if backups:
            options[PurgeTarget.BACKUPS] = "The backups", "Nothing can be restored from them again."
        if record.engine and backups:
            options[PurgeTarget.EVERYTHING] = "Both", "Nothing is left of its data."
        self.fields["what"] = OptionsField(
            options, PurgeTarget, label="What to remove", initial=next(iter(options), None)
        )
        self.fields["confirmation"] = confirmation_field(record.spec.service_ref.name)
