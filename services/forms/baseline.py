"""Tells the user's changes from concurrent ones, made while the form was open.

A form carries its initial values, the baseline, in the hidden field `began`.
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
    """Returns the submitted baseline, or an empty one if it cannot be parsed."""
    try:
        baseline = json.loads(form.data.get("began") or "{}")
    except (ValueError, RecursionError):
        return {}
    return baseline if isinstance(baseline, dict) else {}


def untouched_fields(form: forms.BaseForm, current: Json) -> set[str]:
    """Returns the fields in `current` that were submitted as the form showed them."""
    baseline = current | get_submitted_baseline(form)
    return {
        name
        for name in current.keys() & form.fields.keys()
        if _is_same(form.fields[name], baseline[name], form[name].data)
    }


def refresh_untouched_fields(form: forms.BaseForm, latest: Json) -> None:
    """Gives the fields that the user did not touch the values in `latest`."""
    current = {
        name: "" if latest[name] is None else latest[name]
        for name in untouched_fields(form, latest)
    }
    form.data = dict(form.data.items()) | current | {"began": json.dumps(latest)}


def _is_same(field: forms.Field, one: Any, other: Any) -> bool:
    # Browsers send each line break as two characters.
    texts = (v.replace("\r\n", "\n") if isinstance(v, str) else v for v in (one, other))
    try:
        first, second = (field.to_python(text) for text in texts)
    except forms.ValidationError:
        return False
    return bool(first == second)
