from collections.abc import Mapping
from typing import Any

from django import forms

from accounts.models import Project
from catalog.limits import budget_warnings
from catalog.queries import snapshot
from contract.kinds import ManagedService
from contract.kinds.blueprint import OperationBlueprint
from contract.kinds.operation import ExecutionWindow
from contract.rules import operations
from contract.rules.differences import Change
from contract.rules.schedules import show_window
from services.commands.operations import OperationRequest
from ui.forms import PARAMETER_PREFIX, Form, NoteField, OptionsField, request_key_field


class OperationForm(Form):
    """Built from the blueprint, so a new type of operation needs no new form."""

    service_uid = forms.CharField(widget=forms.HiddenInput, max_length=64)
    request_key = request_key_field()

    def __init__(
        self, service: ManagedService, offered: OperationBlueprint, data: Mapping[str, Any] | None
    ) -> None:
        pins, current = service.status.pins, service.status.effective_configuration
        assert pins is not None
        assert current is not None
        start = operations.current_parameters(offered.type, current)
        initial = {PARAMETER_PREFIX + key: value for key, value in start.items()}
        super().__init__(
            data,
            initial=initial | {"service_uid": service.uid, "window": ExecutionWindow.IMMEDIATE},
        )
        self.service, self.offered, self.current = service, offered, current
        self.needs_approval = operations.needs_approval(offered.type, pins.plan)
        self.add_parameters(offered.parameters)
        for key, hint in operations.parameter_hints(offered.type, pins.plan).items():
            field = self.fields[PARAMETER_PREFIX + key]
            field.help_text = f"{field.help_text} {hint}"
        self.fields["reason"] = NoteField(
            label="Reason" if self.needs_approval else "Reason (optional)",
            help_text="The provider reads this before deciding." if self.needs_approval else "",
            required=False,
        )
        if service.window:
            soon = "As soon as it is approved." if self.needs_approval else "As soon as you submit."
            options = {
                ExecutionWindow.IMMEDIATE: ("Right away", soon),
                ExecutionWindow.NEXT_PLAN_WINDOW: (
                    "In the maintenance window",
                    f"{show_window(service.window)}.",
                ),
            }
            self.fields["window"] = OptionsField(
                options, ExecutionWindow, label="When", required=False
            )

    def request(self) -> OperationRequest:
        values = self.cleaned_data
        return OperationRequest(
            self.offered.type,
            self.parameters(),
            values.get("service_uid", self.service.uid),
            values.get("request_key", ""),
            values.get("reason", ""),
            values.get("window") or ExecutionWindow.IMMEDIATE,
        )

    def warnings(self) -> list[str]:
        project = (
            Project.objects.select_related("organization")
            .filter(namespace=self.service.namespace)
            .first()
        )
        more = (
            operations.added_members(self.request().spec(self.service.name), self.current)
            if self.is_bound
            else 0
        )
        return (
            budget_warnings(project.organization, snapshot(), self.current, more)
            if project and more
            else []
        )

    def changes(self) -> list[Change]:
        """What the values so far would change."""
        if self.is_bound:
            request = self.request()
        else:
            unchanged = operations.current_parameters(self.offered.type, self.current)
            request = OperationRequest(self.offered.type, unchanged, self.service.uid, "")
        return operations.changes(request.spec(self.service.name), self.current, {})
