from collections.abc import Mapping
from typing import Any, ClassVar

from django import forms

from contract.kinds import ManagedService
from contract.names import MAX_DISPLAY_NAME_LENGTH, Annotation
from services.commands.lifecycle import Seen
from services.forms.fields import deletion_policy_field, protection_field
from ui.forms import Form


class ServiceForm(Form):
    """Remembers which version of the service the user saw."""

    FIELD_FOR_PATH: ClassVar[Mapping[str, str]] = {"deletionPolicy": "deletion_policy"}
    POLICY_LABEL: ClassVar[str]

    uid = forms.CharField(widget=forms.HiddenInput, max_length=64)
    generation = forms.IntegerField(widget=forms.HiddenInput)

    def __init__(self, service: ManagedService, data: Mapping[str, Any] | None) -> None:
        initial = {
            "uid": service.uid,
            "generation": service.metadata.generation,
            "display_name": service.annotation(Annotation.DISPLAY_NAME),
            "deletion_policy": service.spec.deletion_policy,
            "deletion_protection": service.spec.deletion_protection,
        }
        super().__init__(data, initial=initial)
        pins = service.status.pins
        self.fields["deletion_policy"] = deletion_policy_field(
            pins.plan if pins else None, label=self.POLICY_LABEL
        )

    def seen(self) -> Seen:
        return Seen(self.cleaned_data["uid"], self.cleaned_data["generation"])

    def catch_up(self, service: ManagedService) -> None:
        """The user has now been told of any edit, so sending the form again may overrule it."""
        self.data = dict(self.data.items()) | {"generation": service.metadata.generation}


class SettingsForm(ServiceForm):
    POLICY_LABEL = "When it is deleted"

    display_name = forms.CharField(
        help_text="Shown in the console. Its name stays the same everywhere else.",
        max_length=MAX_DISPLAY_NAME_LENGTH,
        required=False,
    )
    deletion_protection = protection_field()


class DeleteForm(ServiceForm):
    POLICY_LABEL = "What happens to its data"

    confirmation = forms.CharField(
        required=False,
        widget=forms.TextInput(
            {"autocomplete": "off", "autocapitalize": "none", "spellcheck": "false"}
        ),
    )

    def __init__(self, service: ManagedService, data: Mapping[str, Any] | None) -> None:
        super().__init__(service, data)
        self.fields["confirmation"].label = f"Type {service.name} to confirm"
