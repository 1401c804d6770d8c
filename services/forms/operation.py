"""Forms that request an operation, on one service or several, and comment on one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from django import forms

from chandlery.contract.errors import Problem
from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.blueprint import OperationBlueprint
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.kinds.operation import ExecutionWindow
from chandlery.contract.rules import engine_settings, operations
from chandlery.contract.rules.schedules import format_window
from chandlery.core.ui.forms import Form, NoteField, OptionsField, request_key_field
from services.forms.parameters import SETTING_PREFIX, OperationParameterFields
from services.operation_request import OperationRequest
from services.previews import OperationPreview, preview_new_operation
from services.problems import with_link

_TYPES_WITHOUT_PREPOSITION = (
    OperationType.BACKUP,
    OperationType.SCALE,
    OperationType.RESIZE,
    OperationType.SWITCHOVER,
    OperationType.FAILOVER,
    OperationType.HIBERNATE,
    OperationType.RESUME,
)


class BaseOperationForm(Form):
    """An operation's form, built from its blueprint, so a new type needs no new form."""

    request_key = request_key_field()

    def __init__(
        self,
        definition: OperationBlueprint,
        data: Mapping[str, Any] | None,
        service: ManagedService | None = None,
    ) -> None:
        super().__init__(data, initial={"window": ExecutionWindow.IMMEDIATE})
        self.operation_blueprint = definition
        self._parameters = OperationParameterFields(self, definition, service)

    @property
    def title_prefix(self) -> str:
        """The operation's title, worded so that a service's name can follow it."""
        title, type_ = self.operation_blueprint.title, self.operation_blueprint.type
        return title if type_ in _TYPES_WITHOUT_PREPOSITION else f"{title} on"

    def add_problem(self, problem: Problem) -> None:
        path_prefix = f"parameters.{engine_settings.SET_PARAMETER}."
        setting = problem.field.replace(path_prefix, SETTING_PREFIX)
        super().add_problem(with_link(replace(problem, field=setting)))

    def add_window_field(self, soon: str, later: str) -> None:
        options = {
            ExecutionWindow.IMMEDIATE: ("Right away", soon),
            ExecutionWindow.NEXT_PLAN_WINDOW: ("In the maintenance window", later),
        }
        self.fields["window"] = OptionsField(options, ExecutionWindow, label="When", required=False)

    def build_request_for(self, service_uid: str) -> OperationRequest:
        """Builds a request for a service from the values entered so far."""
        values = self.cleaned_data if self.is_bound else {}
        return OperationRequest(
            self.operation_blueprint.type,
            self._parameters.read_parameters(),
            service_uid,
            values.get("request_key", ""),
            values.get("reason", ""),
            values.get("window") or ExecutionWindow.IMMEDIATE,
        )


class OperationForm(BaseOperationForm):
    service_uid = forms.CharField(widget=forms.HiddenInput, max_length=64)

    def __init__(
        self,
        service: ManagedService,
        definition: OperationBlueprint,
        data: Mapping[str, Any] | None,
    ) -> None:
        pins = service.status.pins
        assert pins is not None
        super().__init__(definition, data, service)
        self.service = service
        self.needs_approval = operations.needs_approval(definition.type, pins.plan)
        self.initial["service_uid"] = service.uid
        self.fields["reason"] = NoteField(
            label="Reason" if self.needs_approval else "Reason (optional)",
            help_text="The provider reads this before deciding." if self.needs_approval else "",
            required=False,
        )
        if service.window:
            soon = "As soon as it is approved." if self.needs_approval else "As soon as you submit."
            self.add_window_field(soon, f"{format_window(service.window)}.")

    def build_request(self) -> OperationRequest:
        return self.build_request_for(self.cleaned_data["service_uid"])

    def build_preview(self) -> OperationPreview | None:
        request = self.build_request_for(self.service.uid)
        in_window = request.window is ExecutionWindow.NEXT_PLAN_WINDOW
        return preview_new_operation(
            self.operation_blueprint, request.parameters, self.service, in_window=in_window
        )


class BulkOperationForm(BaseOperationForm):
    """Requests the same operation on several services."""

    def __init__(self, definition: OperationBlueprint, data: Mapping[str, Any] | None) -> None:
        super().__init__(definition, data)
        self.fields["reason"] = NoteField(
            help_text="Each project reads this, and so does the provider who decides."
        )
        self.add_window_field("Or as soon as it is approved.", "Each service's own.")


class CommentForm(Form):
    uid = forms.CharField(widget=forms.HiddenInput, max_length=64)
    request_key = request_key_field()
    text = NoteField(label="Comment", error_messages={"required": "Write something first."})

    def __init__(self, uid: str, data: Mapping[str, Any] | None = None) -> None:
        super().__init__(data, initial={"uid": uid}, auto_id="comment_%s")
