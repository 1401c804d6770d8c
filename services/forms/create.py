"""The three-step create form. Every step carries every value, so going back loses nothing."""

from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from typing import Any, ClassVar

from django import forms

from catalog.limits import budget_warnings
from catalog.project_catalog import FamilyTile, PlanOffer, ProjectCatalog
from chandlery.contract.errors import RefusedError
from chandlery.contract.kinds import ServiceDataPlane
from chandlery.contract.kinds.service_spec import ServiceSpec
from chandlery.contract.kinds.service_status import Configuration
from chandlery.contract.meta import get_path, set_path
from chandlery.contract.rules.address_ranges import ALLOWED_CIDRS_PATH, combine_ranges
from chandlery.contract.rules.bounds import DIMENSIONS, SizeRange
from chandlery.contract.rules.deletion import default_deletion_policy
from chandlery.contract.rules.entitlements import BackupPolicy, backup_policy
from chandlery.contract.rules.meters import Cost, monthly_estimate
from chandlery.contract.rules.service_specs import resolve_spec
from chandlery.core.ui.forms import Form, build_parameter_field, new_request_key, request_key_field
from chandlery.core.ui.labels import DELETION_POLICY_LABELS
from services.commands.create import NAME_FIELD, check_new_service
from services.forms import sizes
from services.forms.editable_parameters import add_provider_ranges
from services.forms.fields import (
    backup_fields,
    credential_field,
    deletion_policy_field,
    deletion_protection_field,
    name_field,
    own_store_fields,
)
from services.manifests import NewServiceRequest
from services.queries import next_available_name

STEP_ENGINE, STEP_SIZE, STEP_ACCESS = 1, 2, 3
STEP_TITLES = {STEP_ENGINE: "Engine", STEP_SIZE: "Size", STEP_ACCESS: "Name and access"}
_SIZE_KEYS = [dimension.key for dimension in DIMENSIONS]
# Shown on the size step, and only if the plan offers a choice.
_CHOICE_FIELDS = ("version", "storage_class")
_STORE_FIELDS = ("store_endpoint", "store_bucket", "store_secret")


class CreateServiceForm(Form):
    FIELD_FOR_PATH: ClassVar[Mapping[str, str]] = {
        **{dimension.field: dimension.key for dimension in DIMENSIONS},
        "planRef.name": "plan",
        "engineVersion": "version",
        "storage.class": "storage_class",
        "deletionPolicy": "deletion_policy",
        "parameters.backup.schedule": "backup_schedule",
        "parameters.backup.retentionDays": "backup_days",
        "parameters.backup.store.endpoint": "store_endpoint",
        "parameters.backup.store.bucket": "store_bucket",
        "parameters.backup.store.secretName": "store_secret",
        f"parameters.{ALLOWED_CIDRS_PATH}": "allowed_cidrs",
    }

    family = forms.ChoiceField(label="Engine")
    plan = forms.ChoiceField(
        error_messages={"invalid_choice": "This plan is no longer offered. Choose another."}
    )
    sized_for = forms.CharField(widget=forms.HiddenInput)
    name = name_field()
    deliver_credential = credential_field()
    deletion_protection = deletion_protection_field()
    request_key = request_key_field()
    replaces = forms.CharField(widget=forms.HiddenInput, max_length=64, required=False)

    def __init__(self, catalog: ProjectCatalog, data: Mapping[str, str]) -> None:
        super().__init__({})
        self.project_catalog, self.families = catalog, catalog.families
        self.new_service: NewServiceRequest | None = None
        requested = catalog.get_offer(data.get("plan", ""))
        self.selected_family = self._choose_family(
            data.get("family") or (requested.blueprint.family if requested else "")
        )
        open_offers = [
            offer for offer in self.selected_family.offers if not offer.unavailable
        ] or self.selected_family.offers
        self.offer = (
            requested if requested and requested in self.selected_family.offers else open_offers[0]
        )
        self._add_fields()
        defaults = {
            name: field.initial for name, field in self.fields.items() if field.initial is not None
        } | {
            "family": self.selected_family.blueprint.family,
            "plan": self.offer.name,
            NAME_FIELD: next_available_name(
                catalog.project.namespace, self.selected_family.blueprint.name_prefix
            ),
            "request_key": new_request_key(),
        }
        values = {name: data[name] for name in self.fields if name in data}
        if requested and requested is not self.offer:  # The engine was changed.
            del values["plan"]
            if values.get(NAME_FIELD) == next_available_name(
                catalog.project.namespace, requested.blueprint.name_prefix
            ):
                del values[NAME_FIELD]
        if (old_plan := data.get("sized_for", self.offer.name)) != self.offer.name:
            values = self._drop_old_plan_defaults(values, catalog.get_offer(old_plan))
        self.data = defaults | values | {"sized_for": self.offer.name}

    def _choose_family(self, name: str) -> FamilyTile:
        return next(
            (tile for tile in self.families if tile.blueprint.family == name), self.families[0]
        )

    def _drop_old_plan_defaults(
        self, values: dict[str, str], old_offer: PlanOffer | None
    ) -> dict[str, str]:
        """Drops the values left at the old plan's defaults, so that the new plan's apply."""
        untouched = (
            {
                key: sizes.format_in_display_units(bound.dimension, bound.default)
                for key, bound in old_offer.bounds.items()
            }
            if old_offer
            else values
        )
        stale = {name for name in _SIZE_KEYS if values.get(name) == untouched.get(name)} | set(
            _CHOICE_FIELDS
        )
        policy = values.get("deletion_policy")
        if policy not in self.offer.plan.allowed_deletion_policies or (
            old_offer and policy == default_deletion_policy(old_offer.plan)
        ):
            stale.add("deletion_policy")
        return {name: value for name, value in values.items() if name not in stale}

    def _add_fields(self) -> None:
        offer, plan = self.offer, self.offer.plan
        for name, choices in (
            ("family", [(tile.blueprint.family, tile.blueprint.title) for tile in self.families]),
            ("plan", [(option.name, option.title) for option in self.selected_family.offers]),
        ):
            chooser = self.fields[name]
            assert isinstance(chooser, forms.ChoiceField)
            chooser.choices = choices
        self.fields.update({key: sizes.size_field(bound) for key, bound in offer.bounds.items()})
        if len(offer.versions) > 1:
            self._add_choice("version", "Version", f"Newest ({offer.versions[0]})", offer.versions)
        if classes := plan.capacity.allowed_storage_classes:
            self._add_choice("storage_class", "Storage class", "The plan's default", classes)
        self.add_parameters(offer.blueprint.parameters)
        self._add_allowed_ranges()
        if plan.backup.enabled and "backup" in offer.blueprint.parameters["properties"]:
            self.fields |= backup_fields(plan.backup)
            has_store = get_path(offer.blueprint.parameters, "properties.backup.properties.store")
            if has_store and (endpoints := plan.backup.allowed_custom_endpoints):
                self.fields |= own_store_fields(endpoints)
        self.fields["deletion_policy"] = deletion_policy_field(
            plan, label="When it is deleted", initial=default_deletion_policy(plan).value
        )

    @property
    def _public_plane(self) -> ServiceDataPlane | None:
        planes = self.project_catalog.catalog.planes
        return next((plane for plane in planes if plane.status.public_host), None)

    def _add_allowed_ranges(self) -> None:
        plane, path = self._public_plane, "properties.expose.properties.allowedCIDRs"
        schema = get_path(self.offer.blueprint.parameters, path)
        if (
            plane
            and schema
            and (field := build_parameter_field("", add_provider_ranges(schema, plane)))
        ):
            self.fields["allowed_cidrs"] = field

    def _add_choice(self, name: str, label: str, default: str, values: list[str]) -> None:
        # Not a ChoiceField: the plan's own rule validates the value, and says what to choose.
        widget = forms.Select(choices=[("", default), *zip(values, values, strict=True)])
        self.fields[name] = forms.CharField(
            label=label, widget=widget, max_length=32 if name == "version" else 253, required=False
        )

    def clean(self) -> dict[str, Any]:
        values = self.cleaned_data
        self._check_own_store()
        role = self.selected_family.blueprint.roles[0] if values["deliver_credential"] else None
        namespace, name = self.project_catalog.project.namespace, values.get(NAME_FIELD, "unnamed")
        self.new_service = NewServiceRequest(
            namespace, name, self._build_spec(), role, values.get("replaces", "")
        )
        with self.catch_errors():
            check_new_service(self.project_catalog, self.new_service, values.get("request_key", ""))
        return values

    def _check_own_store(self) -> None:
        typed = [name for name in _STORE_FIELDS if self.cleaned_data.get(name)]
        if 0 < len(typed) < len(_STORE_FIELDS):
            for name in _STORE_FIELDS:
                if name not in typed and name not in self.errors:
                    self.add_error(name, "A bucket of your own needs a store, a name and a Secret.")
                # The schema would report the same again.
                self.cleaned_data.pop(name, None)

    def _build_spec(self) -> ServiceSpec:
        values = self.cleaned_data
        spec = self.offer.spec.model_dump(by_alias=True, exclude_unset=True) | {
            "parameters": self.parameters()
        }
        for path, name in self.FIELD_FOR_PATH.items():
            value = values.get(name)
            if bound := self.offer.bounds.get(name):
                # An unreadable size takes its default, so that the rest is still validated.
                value = sizes.to_quantity(
                    bound, Decimal(self.fields[name].initial) if value is None else value
                )
            if name != "plan" and value not in (None, ""):
                set_path(spec, path, value)
        return ServiceSpec.model_validate(
            spec | {"deletionProtection": values["deletion_protection"]}
        )

    def step_for_field(self, name: str) -> int:
        return {
            "family": STEP_ENGINE,
            **dict.fromkeys(("plan", *_SIZE_KEYS, *_CHOICE_FIELDS), STEP_SIZE),
        }.get(name, STEP_ACCESS)

    def first_step_with_errors(self) -> int | None:
        return min(map(self.step_for_field, self.errors), default=None)

    def hidden_values(self, step: int | None = None) -> dict[str, str]:
        """Returns the values that `step` has no input for, or all of them if it is None."""
        names = [
            name
            for name, field in self.fields.items()
            if field.widget.is_hidden or self.step_for_field(name) != step
        ]
        return {name: str(self.data.get(name, "")) for name in names}

    def size_fields(self) -> list[tuple[forms.BoundField, str, SizeRange]]:
        return [
            (self[key], sizes.unit_label(bound.dimension), bound)
            for key, bound in self.offer.bounds.items()
        ]

    def choice_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in _CHOICE_FIELDS if name in self.fields]

    @cached_property
    def configuration(self) -> Configuration | None:
        """The configuration that would run, or None if the values are outside the plan."""
        with suppress(RefusedError):
            return (
                resolve_spec(self.new_service.spec, self.offer.plan, self.offer.blueprint)
                if self.new_service
                else None
            )
        return None

    def estimate(self) -> Cost | None:
        return monthly_estimate(self.configuration, self.offer.plan) if self.configuration else None

    def backup_policy(self) -> BackupPolicy | None:
        return backup_policy(
            self.offer.plan, self.configuration.parameters if self.configuration else {}
        )

    def warnings(self) -> list[str]:
        organization, config = self.project_catalog.project.organization, self.configuration
        if config is None:
            return []
        warnings = budget_warnings(organization, self.project_catalog.catalog, config)
        if plane := self._public_plane:
            warnings.append(combine_ranges(plane.status.allowed_cidrs, config.parameters).warning)
        return list(filter(None, warnings))

    def policy_title(self) -> str:
        return (
            DELETION_POLICY_LABELS[self.new_service.spec.deletion_policy]
            if self.new_service
            else ""
        )
