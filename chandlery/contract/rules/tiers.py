"""Groups plans into the tiers that the catalog shows."""

from enum import StrEnum

from chandlery.contract.kinds.plan import PlanSpec


class Tier(StrEnum):
    # In the order in which the catalog shows them.
    DEV = "Dev"
    PRODUCTION = "Production"
    HA = "HA"
    OTHER = "Other plans"


def get_tier(plan_name: str, plan: PlanSpec | None) -> Tier:
    if plan_name.endswith("-development"):
        return Tier.DEV
    if plan_name.endswith("-production"):
        return Tier.PRODUCTION
    if plan and plan.topology.ha and plan.topology.default_copies > 1:
        return Tier.HA
    return Tier.OTHER
