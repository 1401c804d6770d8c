from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from django import forms
from django.utils import timezone

from catalog.queries import Shelf
from contract.errors import Refused
from contract.kinds import ServiceBackup
from contract.names import MAX_SERVICE_NAME_LENGTH
from contract.rules.recovery import backup_for, check_usable
from services.commands.operations import OperationRequest
from services.forms.points import MomentField, backup_field
from services.previews import Outlook, outlook_of_restore
from services.queries import free_name
from services.restoring import offers_for, restore_request
from ui.forms import Form, NoteField, OptionsField, request_key_field


class RestoreForm(Form):
    """A new service from another's backups, which is also how one is copied to another plan."""

    FIELD_FOR_PATH: ClassVar[Mapping[str, str]] = {
        "restore.target.name": "name",
        "restore.targetTime": "moment",
        "restore.backupRef": "backup",
        "planRef.name": "plan",
    }

    request_key = request_key_field()
    moment = MomentField()
    name = forms.CharField(
        help_text="Of the new service, which gets its own address and passwords.",
        max_length=MAX_SERVICE_NAME_LENGTH,
    )
    reason = NoteField(
        label="Reason", help_text="Needed where a provider approves.", required=False
    )

    def __init__(
        self, shelf: Shelf, backups: Sequence[ServiceBackup], data: Mapping[str, Any] | None
    ) -> None:
        """`backups` are one service's, the newest first."""
        source = backups[0].spec
        self.namespace, self.source, self._backups = shelf.project.namespace, source, backups
        self._offers = offers_for(shelf, backups[0])
        stem = f"{source.service_ref.name[: MAX_SERVICE_NAME_LENGTH - 9].rstrip('-')}-copy"
        plan = (
            source.plan_name if source.plan_name in self._offers else next(iter(self._offers), None)
        )
        super().__init__(data, initial={"name": free_name(self.namespace, stem), "plan": plan})
        self.fields["backup"] = backup_field(backups)
        options = {
            name: (
                each.title,
                each.unavailable.message if each.unavailable else each.plan.description,
            )
            for name, each in self._offers.items()
        }
        self.fields["plan"] = OptionsField(options, str, label="Plan")

    def request(self) -> OperationRequest:
        """Raises `Refused` if the backup or the moment cannot be had."""
        values = (
            self.cleaned_data
            if self.is_bound
            else {name: self[name].initial for name in self.fields}
        )
        if moment := values.get("moment"):
            backup = backup_for(self._backups, moment, timezone.now(), "restore.targetTime")
        else:
            named = (each for each in self._backups if each.name == values.get("backup"))
            backup = check_usable(next(named, None), "restore.backupRef")
        return restore_request(
            backup,
            moment.isoformat() if moment else None,
            values.get("name"),
            self._offers.get(values.get("plan") or ""),
            values.get("request_key", ""),
            values.get("reason") or "",
        )

    def outlook(self) -> Outlook | None:
        try:
            return outlook_of_restore(
                self.namespace, self.request().spec(self.source.service_ref.name)
            )
        except Refused:
            return None
