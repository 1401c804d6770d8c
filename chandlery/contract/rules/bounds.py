"""Parses the sizes that a plan allows into numeric ranges."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from chandlery.contract import quantities
from chandlery.contract.errors import refusal
from chandlery.contract.kinds.plan import PlanSpec
from chandlery.contract.quantities import GIB, QuantityError, parse_bytes, parse_millicores
from chandlery.contract.reasons import Reason


@dataclass(frozen=True)
class Dimension:
    """One measure of a service's size. `field` is its path in the service's spec."""

    key: str
    field: str
    label: str
    parse: Callable[[str | int], int]
    format: Callable[[int], str]
    to_spec_value: Callable[[int], str | int]


def _parse_count(value: str | int) -> int:
    if type(value) is not int:
        raise QuantityError(f"“{str(value)[:40]}” is not a whole number.")
    return value


def _bytes_dimension(key: str, field: str, label: str) -> Dimension:
    show, write = quantities.format_bytes, quantities.bytes_quantity
    return Dimension(key, field, label, parse_bytes, show, write)


def _count_dimension(key: str, field: str, label: str, noun: str) -> Dimension:
    return Dimension(
        key, field, label, _parse_count, lambda count: quantities.format_count(count, noun), int
    )


CPU = Dimension(
    "cpu", "compute.cpu", "CPU", parse_millicores, quantities.format_cpu, quantities.cpu_quantity
)
MEMORY = _bytes_dimension("memory", "compute.memory", "Memory")
STORAGE = _bytes_dimension("storage", "storage.size", "Storage")
INSTANCES = _count_dimension("instances", "topology.instances", "Members", "member")
SHARDS = _count_dimension("shards", "topology.shards", "Shards", "shard")
REPLICAS = _count_dimension(
    "replicas_per_shard", "topology.replicasPerShard", "Replicas per shard", "replica"
)
DIMENSIONS = (CPU, MEMORY, STORAGE, INSTANCES, SHARDS, REPLICAS)


@dataclass(frozen=True)
class SizeRange:
    dimension: Dimension
    minimum: int
    default: int
    maximum: int

    @property
    def fixed(self) -> bool:
        return self.minimum == self.maximum

    @property
    def is_count(self) -> bool:
        return self.dimension.to_spec_value is int

    @property
    def default_display(self) -> str:
        return self.dimension.format(self.default)

    @property
    def maximum_display(self) -> str:
        return self.dimension.format(self.maximum)

    @property
    def hint(self) -> str:
        return f"{self.range_display} on this plan." if self.fixed else f"{self.range_display}."

    @property
    def range_display(self) -> str:
        if self.fixed:
            return f"Fixed at {self.maximum_display}"
        minimum, unit = self.dimension.format(self.minimum), self.maximum_display.rpartition(" ")[2]
        return f"{minimum.removesuffix(f' {unit}')} to {self.maximum_display}"

    def allows(self, value: int) -> bool:
        return self.minimum <= value <= self.maximum

    def out_of_range_message(self, value: int) -> str:
        show = self.dimension.format
        if self.fixed:
            return (
                f"This plan is fixed at {self.maximum_display}. Choose that,"
                f" or another plan for {show(value)}."
            )
        return (
            f"{show(value)} is outside this plan."
            f" Choose between {show(self.minimum)} and {self.maximum_display}."
        )


# Keyed by dimension. A plan has either instances, or shards and replicas per shard.
SizeRanges = dict[str, SizeRange]


def get_size_ranges(plan: PlanSpec) -> SizeRanges:
    """Returns a plan's size ranges. Raises `RefusedError` if one of its quantities is invalid."""
    return {bound.dimension.key: bound for bound in _iter_size_ranges(plan)}


def _iter_size_ranges(plan: PlanSpec) -> Iterator[SizeRange]:
    capacity, compute = plan.capacity, plan.capacity.compute_bounds
    cpu, memory = ("capacity.cpu", capacity.cpu), ("capacity.memory", capacity.memory)
    if compute:
        path = "capacity.computeBounds"
        low, high = (f"{path}.minCPU", compute.min_cpu), (f"{path}.maxCPU", compute.max_cpu)
        yield _parse_range(CPU, [low, cpu, high])
        low = f"{path}.minMemory", compute.min_memory
        high = f"{path}.maxMemory", compute.max_memory
        yield _parse_range(MEMORY, [low, memory, high])
    else:
        yield _parse_range(CPU, [cpu] * 3)
        yield _parse_range(MEMORY, [memory] * 3)
    default = ("capacity.storage", capacity.storage)
    ceiling = (
        default if capacity.max_storage is None else ("capacity.maxStorage", capacity.max_storage)
    )
    storage = _parse_range(STORAGE, [default, default, ceiling])
    yield SizeRange(STORAGE, min(GIB, storage.default), storage.default, storage.maximum)
    for dimension in (SHARDS, REPLICAS) if plan.topology.sharded else (INSTANCES,):
        yield SizeRange(dimension, *(plan.topology.min_default_max(dimension.key) or (1, 1, 1)))


def _parse_range(dimension: Dimension, ends: Sequence[tuple[str, str | int]]) -> SizeRange:
    return SizeRange(dimension, *(_parse_size(dimension, field, value) for field, value in ends))


def _parse_size(dimension: Dimension, field: str, value: str | int) -> int:
    try:
        number = dimension.parse(value)
    except QuantityError as error:
        raise refusal(Reason.INVALID_PLAN, str(error), field) from error
    if number == 0:
        raise refusal(Reason.INVALID_PLAN, "The size must be more than zero.", field)
    return number
