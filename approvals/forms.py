"""The forms that decide a request and filter the inbox."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from django import forms
from django.db.models import Exists, OuterRef, QuerySet

from approvals.commands import NOTE_FIELD, decide_operation
from catalog.queries import load_blueprints
from chandlery.contract.kinds.common import OperationType, Risk
from chandlery.contract.kinds.operation import Decision
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.models import Organization, Project
from chandlery.core.mirror.models import Operation, Service
from chandlery.core.ui.forms import FilterForm, Form, NoteField

_APPROVED_FOR_WINDOW = "approved-for-window"
_DECISIONS = {d.value: d for d in Decision} | {_APPROVED_FOR_WINDOW: Decision.APPROVED}


class BaseDecisionForm(Form):
    decision = forms.ChoiceField(choices=[(value, value) for value in _DECISIONS])
    note = NoteField(
        label="Note to the tenant", help_text="Needed when you reject.", required=False
    )

    def save(self, actor: Actor, row: Operation, seen_uid: str) -> None:
        """Decides a request, for the maintenance window that the page showed for it."""
        try:
            window = datetime.fromisoformat(self.data.get(f"window-{row.uid}", ""))
        except ValueError:
            window = None
        decision, note = self.chosen_decision, self.cleaned_data[NOTE_FIELD]
        decide_operation(
            actor, row, seen_uid, decision, note, in_window=self.in_window, expected_window=window
        )

    @property
    def chosen_decision(self) -> Decision:
        return _DECISIONS[self.cleaned_data["decision"]]

    @property
    def in_window(self) -> bool:
        return bool(self.cleaned_data["decision"] == _APPROVED_FOR_WINDOW)

    @property
    def message_suffix(self) -> str:
        return " for the next window" if self.in_window else ""


class DecisionForm(BaseDecisionForm):
    uid = forms.CharField(widget=forms.HiddenInput, max_length=64)


def _build_filter_field(label: str, choices: Mapping[str, str]) -> forms.ChoiceField:
    anything = ("", f"Any {label.lower()}")
    return forms.ChoiceField(label=label, required=False, choices=[anything, *choices.items()])


class InboxFilterForm(FilterForm):
    def __init__(self, data: Mapping[str, Any]) -> None:
        super().__init__(data)
        self._blueprints = load_blueprints()
        organizations = dict(Organization.objects.order_by("name").values_list("slug", "name"))
        families = {blueprint.family: blueprint.title for blueprint in self._blueprints.values()}
        self.fields = {
            "organization": _build_filter_field("Organization", organizations),
            "family": _build_filter_field("Family", families),
            "type": _build_filter_field("Type", {kind.value: kind.value for kind in OperationType}),
            "risk": _build_filter_field("Risk", {risk.value: f"{risk} risk" for risk in Risk}),
        }
        self.is_valid()

    def apply(self, operations: QuerySet[Operation]) -> QuerySet[Operation]:
        values = self.cleaned_data
        if self.errors:
            return operations.none()
        if slug := values["organization"]:
            projects = Project.objects.filter(organization__slug=slug)
            operations = operations.filter(namespace__in=projects.values("namespace"))
        if family := values["family"]:
            classes = [name for name, bp in self._blueprints.items() if bp.family == family]
            services = Service.objects.filter(uid=OuterRef("service_uid"), class_name__in=classes)
            operations = operations.filter(Exists(services))
        return operations.filter(**{key: values[key] for key in ("type", "risk") if values[key]})
