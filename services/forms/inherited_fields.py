"""The restore form's fields for what a new service takes over from its source."""

from collections.abc import Iterator, Mapping
from decimal import Decimal
from functools import reduce
from typing import Any

from django import forms

from catalog.project_catalog import PlanOffer
from chandlery.contract.kinds import ServiceBackup
from chandlery.contract.meta import Json, get_path
from chandlery.core.ui.forms import PARAMETER_PREFIX, build_parameter_field, ordered_properties
from services.forms import sizes
from services.forms.fields import deletion_policy_field
from services.restore_requests import get_inherited_spec

# The keys that lead to a value in a spec. An engine's setting may have a dot in its own name.
SpecPath = tuple[str, ...]


class InheritedFields:
    """Holds a field for each size, parameter and setting, which starts at the source's value."""

    def __init__(self, offer: PlanOffer, backup: ServiceBackup) -> None:
        self.offer, self._spec = offer, get_inherited_spec(offer, backup)
        self.fields: dict[str, forms.Field] = {}
        self.sections: dict[str, list[str]] = {"size": [], "settings": [], "more": []}
        self._paths: dict[str, SpecPath] = {"deletion_policy": ("deletionPolicy",)}
        for key, bound in offer.bounds.items():
            field, dimension = sizes.size_field(bound), bound.dimension
            size = dimension.parse(get_path(self._spec, dimension.field))
            field.initial = (
                size if bound.is_count else Decimal(sizes.format_in_display_units(dimension, size))
            )
            self._add("size", key, tuple(dimension.field.split(".")), field)
        for path, schema in _iter_leaf_schemas(offer.blueprint.parameters):
            self._add_parameter(path, schema)
        self.fields["deletion_policy"] = deletion_policy_field(
            offer.plan, label="When it is deleted", initial=self._spec["deletionPolicy"].value
        )

    def _add(self, section: str, name: str, path: SpecPath, field: forms.Field) -> None:
        self.fields[name], self._paths[name] = field, path
        self.sections[section].append(name)

    def _add_parameter(self, path: SpecPath, schema: Json) -> None:
        """Adds a parameter's field. Groups such as pooling show only what the source had set."""
        value = reduce(lambda inner, key: (inner or {}).get(key), path, self._spec["parameters"])
        is_setting = ".".join(path[:-1]) == self.offer.blueprint.settings_path
        if value is None and len(path) > 1 and not is_setting:
            return
        if field := build_parameter_field(path[-1] if is_setting else ".".join(path), schema):
            field.initial = field.initial if value is None else value
            section = "more" if is_setting and value is None else "settings"
            self._add(section, PARAMETER_PREFIX + ".".join(path), ("parameters", *path), field)

    def is_edited(self, name: str, data: Mapping[str, Any]) -> bool:
        field = self.fields[name]
        return field.has_changed(field.initial, field.widget.value_from_datadict(data, {}, name))

    def spec_patch(self, values: Mapping[str, Any]) -> Json:
        """Returns the edited fields as a JSON merge patch over the inherited spec."""
        patch: Json = {}
        for name, (*parents, key) in self._paths.items():
            if self.is_edited(name, values):
                value, bound = values[name], self.offer.bounds.get(name)
                holder = reduce(lambda inner, parent: inner.setdefault(parent, {}), parents, patch)
                if bound:
                    value = sizes.to_quantity(bound, value)
                holder[key] = None if value == "" else value
        return patch


def _iter_leaf_schemas(schema: Json, prefix: SpecPath = ()) -> Iterator[tuple[SpecPath, Json]]:
    for key, inner in ordered_properties(schema.get("properties", {})):
        if "properties" in inner:
            yield from _iter_leaf_schemas(inner, (*prefix, key))
        elif "type" in inner:
            yield (*prefix, key), inner
