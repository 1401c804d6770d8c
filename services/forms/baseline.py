"""Telling what a user changed from what somebody else changed while the form was open.

A form carries the values that it began with in a hidden field, `began`.
"""

import json
from collections.abc import Iterable
from typing import Any

from django import forms

from chandlery.contract.meta import Json


def baseline_field() -> forms.Field:
    return forms.JSONField(widget=forms.HiddenInput, required=False)


def initial_values(form: forms.BaseForm, names: Iterable[str]) -> Json:
    return {name: form[name].initial for name in names}


def get_submitted_baseline(form: forms.BaseForm) -> Json:
    """Returns the `began` that was sent, or nothing if it cannot be read."""
    try:
        began = json.loads(form.data.get("began") or "{}")
    except (ValueError, RecursionError):
        return {}
    return began if isinstance(began, dict) else {}


def untouched_fields(form: forms.BaseForm, now: Json) -> set[str]:
    """Returns those of the fields in `now` that were sent back as the form showed them."""
    began = now | get_submitted_baseline(form)
    return {
        name
        for name in now.keys() & form.fields.keys()
        if _is_same(form.fields[name], began[name], form[name].data)
    }


def refresh_untouched_fields(form: forms.BaseForm, now: Json) -> None:
    """Gives the fields that the user did not touch the values in `now`."""
    current = {name: "" if now[name] is None else now[name] for name in untouched_fields(form, now)}
    form.data = dict(form.data.items()) | current | {"began": json.dumps(now)}


def _is_same(field: forms.Field, one: Any, other: Any) -> bool:
    # Browsers send each line break as two characters.
    texts = (each.replace("\r\n", "\n") if isinstance(each, str) else each for each in (one, other))
    try:
        first, second = (field.to_python(each) for each in texts)
    except forms.ValidationError:
        return False
    return bool(first == second)
