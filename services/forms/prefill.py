"""Prefills the create form from a refused service, so that it can be created again."""

from chandlery.contract.kinds import ManagedService
from chandlery.contract.meta import get_path
from chandlery.contract.rules import spec_fields
from chandlery.contract.rules.bounds import DIMENSIONS
from chandlery.core.ui.forms import PARAMETER_PREFIX
from services.forms.create import CreateServiceForm
from services.forms.sizes import format_in_display_units


def get_prefill_values(service: ManagedService) -> dict[str, str]:
    spec, requested = service.spec, spec_fields.read_requested_values(service.spec)
    values = {
        "name": service.name,
        "replaces": service.uid,
        "plan": spec.plan_ref.name,
        "deletion_policy": spec.deletion_policy,
        "deletion_protection": spec.deletion_protection,
        "version": requested.values.get(spec_fields.VERSION_FIELD),
        "storage_class": requested.values.get(spec_fields.STORAGE_CLASS_FIELD),
        **{
            dimension.key: format_in_display_units(dimension, requested.values[dimension.field])
            for dimension in DIMENSIONS
            if dimension.field in requested.values
        },
        **{
            PARAMETER_PREFIX + key: value
            for key, value in requested.parameters.items()
            if not isinstance(value, dict | list)
        },
        **{
            name: get_path({"parameters": requested.parameters}, path)
            for path, name in CreateServiceForm.FIELD_FOR_PATH.items()
            if path.startswith("parameters.")
        },
    }
    return {name: _to_text(value) for name, value in values.items() if value is not None}


def _to_text(value: object) -> str:
    """Shortens a value to fit in a URL. A list is cut between items: /24 must not become /2."""
    if isinstance(value, list):
        return ", ".join(str(item)[:50] for item in value[:32])
    return str(value)[:200]
