"""One form for all three steps. Every step carries every value, so going back loses nothing."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any, ClassVar

from django import forms

from accounts.models import Project
from catalog.queries import Family, Offer
from contract.kinds.service_spec import (
    Compute,
    Connectivity,
    Placement,
    ServiceSpec,
    Storage,
    Topology,
)
from contract.meta import NameRef
from contract.names import MAX_SERVICE_NAME_LENGTH
from contract.quantities import GIB, MIB, bytes_quantity, cpu_quantity
from contract.rules.bounds import Bound
from services.commands.create import NAME, check_new_service
from services.forms.fields import deletion_policy_field, policy_title, protection_field
from services.manifests import NewService
from services.queries import free_name
from ui.forms import CountField, Form, new_request_key, request_key_field

ENGINE, SIZE, ACCESS = 1, 2, 3
STEP_TITLES = {ENGINE: "Engine", SIZE: "Size", ACCESS: "Name and access"}
# Each size field: its label, the unit shown, and how many of the bound's own units that is.
_SIZES = {
    "cpu": ("CPU", "vCPU", 1000),
    "memory": ("Memory", "GiB", GIB),
    "storage": ("Storage", "GiB", GIB),
    "instances": ("Members", "", 1),
}
_SLIDER_STEPS = {"cpu": "0.25", "memory": "0.5"}


def _in_units(value: int, name: str) -> str:
    return f"{round(Decimal(value) / _SIZES[name][2], 3).normalize():f}"


def _bound(offer: Offer, name: str) -> Bound:
    bound: Bound = getattr(offer.bounds, name)
    return bound


def _default_sizes(offer: Offer) -> dict[str, str]:
    return {name: _in_units(_bound(offer, name).default, name) for name in _SIZES}


class CreateForm(Form):
    FIELD_FOR_PATH: ClassVar[Mapping[str, str]] = {
        "planRef.name": "plan",
        "compute.cpu": "cpu",
        "compute.memory": "memory",
        "storage.size": "storage",
        "topology.instances": "instances",
        "deletionPolicy": "deletion_policy",
    }

    family = forms.ChoiceField(label="Engine")
    plan = forms.ChoiceField(
        error_messages={"invalid_choice": "This plan is no longer offered. Choose another."}
    )
    sized_for = forms.CharField(widget=forms.HiddenInput)
    name = forms.CharField(
        help_text=f"Up to {MAX_SERVICE_NAME_LENGTH} lowercase letters, digits and hyphens."
        " It cannot change later.",
        widget=forms.TextInput(
            {"autocomplete": "off", "autocapitalize": "none", "spellcheck": "false"}
        ),
    )
    deliver_credential = forms.BooleanField(
        label="Create a credential now",
        help_text="It is kept as a Secret in the project, and shown only on request.",
        required=False,
    )
    deletion_protection = protection_field()
    request_key = request_key_field()

    def __init__(self, project: Project, families: list[Family], given: Mapping[str, str]) -> None:
        super().__init__({})
        self.project, self.families = project, families
        self.new_service: NewService | None = None
        self.engine = self._choose_family(given)
        offers = {offer.name: offer for offer in self.engine.offers}
        open_offers = [offer for offer in offers.values() if not offer.full] or self.engine.offers
        self.offer = offers.get(given.get("plan", ""), open_offers[0])
        self._add_fields()
        defaults = {
            name: field.initial for name, field in self.fields.items() if field.initial is not None
        }
        defaults |= _default_sizes(self.offer) | {
            "family": self.engine.blueprint.family,
            "plan": self.offer.name,
            NAME: free_name(project.namespace, self.engine.blueprint.name_prefix),
            "deliver_credential": True,
            "deletion_protection": False,
            "request_key": new_request_key(),
        }
        kept = {name: given[name] for name in self.fields if name in given}
        if (earlier := given.get("sized_for", self.offer.name)) != self.offer.name:
            # The plan was changed: sizes that were left as they came follow it.
            untouched = _default_sizes(offers[earlier]) if earlier in offers else kept
            kept = {
                name: value
                for name, value in kept.items()
                if name not in _SIZES or value != untouched[name]
            }
        if any(
            offer.name == kept.get("plan")
            for other in families
            if other is not self.engine
            for offer in other.offers
        ):
            del kept["plan"]
        self.data = defaults | kept | {"sized_for": self.offer.name}

    def _choose_family(self, given: Mapping[str, str]) -> Family:
        by_name = (each for each in self.families if each.blueprint.family == given.get("family"))
        by_plan = (
            each
            for each in self.families
            if any(offer.name == given.get("plan") for offer in each.offers)
        )
        return next(by_name, None) or next(by_plan, self.families[0])

    def _add_fields(self) -> None:
        for name, choices in (
            ("family", [(each.blueprint.family, each.blueprint.title) for each in self.families]),
            ("plan", [(offer.name, offer.title) for offer in self.engine.offers]),
        ):
            chooser = self.fields[name]
            assert isinstance(chooser, forms.ChoiceField)
            chooser.choices = choices
        for name, (label, _, _) in _SIZES.items():
            self.fields[name] = self._size_field(name, label)
        self.add_parameters(self.engine.blueprint.parameters)
        plan = self.offer.plan
        self.fields["deletion_policy"] = deletion_policy_field(
            plan, label="When it is deleted", initial=plan.allowed_deletion_policies[0].value
        )

    def _size_field(self, name: str, label: str) -> forms.Field:
        bound = _bound(self.offer, name)
        limits = {"min": _in_units(bound.least, name), "max": _in_units(bound.most, name)}
        widget = forms.NumberInput(limits | {"step": _SLIDER_STEPS.get(name, "1")})
        if name == "instances":
            return CountField(label=label, help_text=bound.hint, widget=widget)
        problem = f"Enter a number: {bound.hint}"
        messages = dict.fromkeys(("invalid", "required", "max_digits", "min_value"), problem)
        return forms.DecimalField(
            label=label,
            help_text=bound.hint,
            widget=widget,
            max_digits=20,
            min_value=0,
            error_messages=messages,
        )

    def clean(self) -> dict[str, Any]:
        values, plan = self.cleaned_data, self.offer.plan
        # Sizes that could not be read stand at their defaults, so that the rest is still judged.
        sizes = {
            name: Decimal(default) for name, default in _default_sizes(self.offer).items()
        } | values
        spec = ServiceSpec(
            class_ref=plan.class_ref,
            plan_ref=NameRef(name=self.offer.name),
            connectivity=Connectivity(class_ref=NameRef(name=plan.allowed_connectivity_classes[0])),
            placement=Placement(mode=plan.allowed_placement_modes[0]),
            topology=Topology(instances=int(sizes["instances"])),
            compute=Compute(
                cpu=cpu_quantity(round(sizes["cpu"] * 1000)), memory=self._bytes("memory", sizes)
            ),
            storage=Storage(size=self._bytes("storage", sizes)),
            parameters=self.parameters(),
            deletion_policy=values.get("deletion_policy", plan.allowed_deletion_policies[0]),
            deletion_protection=values["deletion_protection"],
        )
        role = self.engine.blueprint.roles[0] if values["deliver_credential"] else None
        self.new_service = NewService(
            self.project.namespace, values.get(NAME, "unnamed"), spec, role
        )
        with self.showing_refusals():
            check_new_service(self.project, self.new_service, values.get("request_key", ""))
        return values

    def _bytes(self, name: str, sizes: Mapping[str, Any]) -> str:
        """To the nearest MiB, unless it stands for one of the plan's own sizes, such as 10G."""
        bound = _bound(self.offer, name)
        own = {
            Decimal(_in_units(each, name)): each
            for each in (bound.least, bound.most, bound.default)
        }
        return bytes_quantity(own.get(sizes[name]) or round(sizes[name] * GIB / MIB) * MIB)

    def step_of(self, name: str) -> int:
        return {"family": ENGINE, "plan": SIZE, **dict.fromkeys(_SIZES, SIZE)}.get(name, ACCESS)

    def first_step_with_errors(self) -> int | None:
        return min(map(self.step_of, self.errors), default=None)

    def carried(self, step: int | None = None) -> dict[str, str]:
        """The values that `step` has no input of its own for; with no step, all of them."""
        names = [
            name
            for name, field in self.fields.items()
            if field.widget.is_hidden or self.step_of(name) != step
        ]
        return {name: str(self.data.get(name, "")) for name in names}

    def size_fields(self) -> list[tuple[forms.BoundField, str, Bound]]:
        return [
            (self[name], unit, _bound(self.offer, name)) for name, (_, unit, _) in _SIZES.items()
        ]

    def policy_title(self) -> str:
        return policy_title(self.new_service.spec.deletion_policy) if self.new_service else ""
