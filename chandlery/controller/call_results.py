"""Defines the results of background calls, which wait until a reconcile collects them."""

from dataclasses import dataclass, field

from chandlery.contract.kinds.broker_catalog import BrokerClassSpec, BrokerPlanSpec
from chandlery.contract.kinds.tenant_registry import HeldRemovals, RowProblem


@dataclass(frozen=True)
class ParsedBrokerCatalog:
    """A broker's classes and plans, keyed by object name, which is derived from their IDs."""

    classes: dict[str, BrokerClassSpec] = field(default_factory=dict)
    plans: dict[str, BrokerPlanSpec] = field(default_factory=dict)


@dataclass(frozen=True)
class SyncResult:
    active_rows: int
    problems: list[RowProblem]
    held_removals: HeldRemovals | None
