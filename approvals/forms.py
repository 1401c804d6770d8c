from django import forms

from contract.kinds.operation import Decision
from ui.forms import Form, NoteField


class DecisionForm(Form):
    uid = forms.CharField(widget=forms.HiddenInput, max_length=64)
    decision = forms.TypedChoiceField(choices=[(each, each) for each in Decision], coerce=Decision)
    note = NoteField(
        label="Note to the tenant", help_text="Needed when you reject.", required=False
    )
