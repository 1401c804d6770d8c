"""The sizes that a plan allows, as numbers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from contract import quantities
from contract.errors import Refused, refusal
from contract.kinds.plan import PlanSpec
from contract.quantities import GIB, QuantityError, parse_bytes, parse_millicores
from contract.reasons import Reason


@dataclass(frozen=True)
class Bound:
    """One dimension of a service's size. `field` is its path in the service's spec."""

    field: str
    label: str
    default: int
    least: int
    most: int
    parse: Callable[[str | int], int]
    show: Callable[[int], str]

    @property
    def fixed(self) -> bool:
        return self.least == self.most

    @property
    def shown_most(self) -> str:
        return self.show(self.most)

    @property
    def hint(self) -> str:
        if self.fixed:
            return f"Fixed at {self.show(self.least)} on this plan."
        least, unit = self.show(self.least), self.shown_most.rpartition(" ")[2]
        return f"{least.removesuffix(f' {unit}')} to {self.shown_most}."

    def allows(self, value: int) -> bool:
        return self.least <= value <= self.most

    def refusal(self, value: int) -> str:
        if self.fixed:
            return (
                f"{self.label} is fixed at {self.show(self.least)} on this plan. Choose that,"
                f" or another plan for {self.show(value)}."
            )
        return (
            f"{self.show(value)} is outside this plan."
            f" Choose between {self.show(self.least)} and {self.show(self.most)}."
        )


@dataclass(frozen=True)
class Bounds:
    cpu: Bound
    memory: Bound
    storage: Bound
    instances: Bound

    def __iter__(self) -> Iterator[Bound]:
        return iter((self.cpu, self.memory, self.storage, self.instances))


def bounds_of(plan: PlanSpec) -> Bounds:
    """Raises `Refused` for a plan whose own numbers make no sense."""
    try:
        bounds = _read_bounds(plan)
    except QuantityError as error:
        raise unusable_plan(str(error)) from error
    for bound in bounds:
        if bound.least <= 0 or not bound.allows(bound.default):
            raise unusable_plan(f"Its default for {bound.field} is zero or outside its own bounds.")
    return bounds


def unusable_plan(cause: str) -> Refused:
    message = f"The provider must correct this plan before it can be used. {cause}"
    return refusal(Reason.PLAN_NOT_ENTITLED, message, "planRef.name")


def _read_bounds(plan: PlanSpec) -> Bounds:
    capacity, topology = plan.capacity, plan.topology
    cpu, memory = [capacity.cpu] * 3, [capacity.memory] * 3
    if compute := capacity.compute_bounds:
        cpu[1:] = compute.min_cpu, compute.max_cpu
        memory[1:] = compute.min_memory, compute.max_memory
    storage = [
        capacity.storage,
        min(GIB, parse_bytes(capacity.storage)),
        capacity.storage if capacity.max_storage is None else capacity.max_storage,
    ]
    members: list[str | int] = [
        topology.default_instances,
        topology.min_instances,
        topology.max_instances,
    ]
    return Bounds(
        _bound("compute.cpu", "CPU", cpu, parse_millicores, quantities.show_cpu),
        _bound("compute.memory", "Memory", memory, parse_bytes, quantities.show_bytes),
        _bound("storage.size", "Storage", storage, parse_bytes, quantities.show_bytes),
        _bound("topology.instances", "Size", members, _parse_count, quantities.show_members),
    )


def _bound(
    field: str,
    label: str,
    values: list[str | int],
    parse: Callable[[str | int], int],
    show: Callable[[int], str],
) -> Bound:
    default, least, most = map(parse, values)
    return Bound(field, label, default, least, most, parse, show)


def _parse_count(value: str | int) -> int:
    if type(value) is not int:
        raise QuantityError(f"“{str(value)[:40]}” is not a whole number.")
    return value
