"""The forms for staff notes, search and audit filters."""

from collections.abc import Mapping
from datetime import UTC, datetime, time
from typing import Any

from django import forms
from django.db.models import Q, QuerySet

from chandlery.contract.names import subject_for_identity
from chandlery.core.accounts.models import User
from chandlery.core.audit.models import AuditEvent
from chandlery.core.ui.forms import FilterForm, Form, NoteField, request_key_field

MAX_SEARCH_WORDS = 12


class StaffNoteForm(Form):
    request_key = request_key_field()
    text = NoteField(label="New note", error_messages={"required": "Write something first."})


class SearchForm(FilterForm):
    q = forms.CharField(label="Search", required=False, max_length=500)

    def __init__(self, data: Mapping[str, Any]) -> None:
        super().__init__(data)
        self.is_valid()


def _date_field(label: str) -> forms.DateField:
    return forms.DateField(label=label, required=False, widget=forms.DateInput({"type": "date"}))


class AuditFilterForm(SearchForm):
    outcome = forms.ChoiceField(
        required=False, choices=[("", "Any outcome"), *AuditEvent.Outcome.choices]
    )
    door = forms.ChoiceField(
        label="Source", required=False, choices=[("", "Any source"), *AuditEvent.Source.choices]
    )
    since = _date_field("From")
    until = _date_field("To")

    def clean_q(self) -> str:
        if len(self.cleaned_data["q"].split()) > MAX_SEARCH_WORDS:
            raise forms.ValidationError(f"Search for at most {MAX_SEARCH_WORDS} words.")
        return str(self.cleaned_data["q"])

    def apply(self, events: QuerySet[AuditEvent]) -> QuerySet[AuditEvent]:
        values = self.cleaned_data
        if self.errors:
            return events.none()
        for word in values["q"].split():
            # The cluster knows people by their ServiceAccount.
            users = User.objects.filter(email__icontains=word)
            identities = users.values_list("identity", flat=True)
            events = events.filter(
                Q(actor__icontains=word)
                | Q(actor__in=[subject_for_identity(identity) for identity in identities])
                | Q(detail__token__icontains=word)
                | Q(action__icontains=word)
                | Q(namespace__icontains=word)
                | Q(name__icontains=word)
                | Q(organization__iexact=word)
                | Q(uid=word.lower())
                | Q(service_uid=word.lower())
                | Q(request_id=word.lower().replace("-", "") or word)
            )
        if values["since"]:
            events = events.filter(at__gte=datetime.combine(values["since"], time.min, UTC))
        if values["until"]:
            events = events.filter(at__lte=datetime.combine(values["until"], time.max, UTC))
        exact = {"outcome": values["outcome"], "source": values["door"]}
        return events.filter(**{field: value for field, value in exact.items() if value})
