"""Converts between sizes as people type them (vCPU, GiB) and millicores and bytes."""

from decimal import Decimal

from django import forms

from chandlery.contract.quantities import GIB, MIB
from chandlery.contract.rules.bounds import CPU, MEMORY, STORAGE, Dimension, SizeRange
from chandlery.core.ui.forms import CountField

# The unit shown, how many of the dimension's own units that is, and the slider's step.
_UNITS = {CPU: ("vCPU", 1000, "0.25"), MEMORY: ("GiB", GIB, "0.5"), STORAGE: ("GiB", GIB, "1")}
_COUNT_UNIT = ("", 1, "1")


def unit_label(dimension: Dimension) -> str:
    return _UNITS.get(dimension, _COUNT_UNIT)[0]


def format_in_display_units(dimension: Dimension, value: int) -> str:
    return f"{Decimal(value) / _UNITS.get(dimension, _COUNT_UNIT)[1]:.3f}".rstrip("0").rstrip(".")


def to_quantity(bound: SizeRange, number: Decimal | int) -> str | int:
    """Converts a number to a quantity, to the nearest MiB unless it is a plan's size, like 10G."""
    dimension = bound.dimension
    plan_sizes = {
        Decimal(format_in_display_units(dimension, size)): size
        for size in (bound.minimum, bound.maximum, bound.default)
    }
    scale = _UNITS.get(dimension, _COUNT_UNIT)[1]
    grain = MIB if scale == GIB else 1
    return dimension.to_spec_value(
        plan_sizes.get(Decimal(number)) or round(Decimal(number) * scale / grain) * grain
    )


def size_field(bound: SizeRange) -> forms.Field:
    dimension = bound.dimension
    limits = {
        "min": format_in_display_units(dimension, bound.minimum),
        "max": format_in_display_units(dimension, bound.maximum),
    }
    widget = forms.NumberInput(limits | {"step": _UNITS.get(dimension, _COUNT_UNIT)[2]})
    field: forms.Field
    if dimension in _UNITS:
        messages = dict.fromkeys(
            ("invalid", "required", "max_digits", "min_value"), f"Enter a number: {bound.hint}"
        )
        field = forms.DecimalField(
            widget=widget, max_digits=20, min_value=0, error_messages=messages
        )
    else:
        field = CountField(widget=widget)
    field.label, field.help_text = dimension.label, bound.hint
    field.initial = format_in_display_units(dimension, bound.default)
    vars(field)["unit"] = unit_label(dimension)  # Templates show it beside the input.
    return field
