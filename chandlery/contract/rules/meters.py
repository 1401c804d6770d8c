"""Computes a service's metered usage and its cost from its configured size."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal

from chandlery.contract.kinds.common import Meter
from chandlery.contract.kinds.plan import PlanSpec
from chandlery.contract.kinds.service_status import Configuration, EffectiveConfiguration
from chandlery.contract.quantities import GIB, parse_bytes, parse_millicores

HOURS_PER_MONTH = 730
METER_UNITS = {
    Meter.INSTANCE_HOURS: "member-hour",
    Meter.CPU_HOURS: "vCPU-hour",
    Meter.MEMORY_GIB_HOURS: "GiB-hour",
    Meter.STORAGE_GIB_HOURS: "GiB-hour",
    Meter.BACKUP_BYTES: "GiB-hour",
    Meter.BROKER_HOURS: "broker-hour",
    Meter.CONTROLLER_HOURS: "controller-hour",
}


@dataclass(frozen=True)
class Cost:
    amount: Decimal
    currency: str

    @property
    def rounded(self) -> Decimal:
        return self.amount.quantize(Decimal("0.01"), ROUND_HALF_UP)

    def __str__(self) -> str:
        return f"{self.rounded:,} {self.currency}"


def hourly_usage(config: Configuration, members: int, plan: PlanSpec) -> dict[Meter, Decimal]:
    """Returns an hour's usage of the plan's meters, except backups, which size does not decide."""
    per_member = {
        Meter.INSTANCE_HOURS: Decimal(1),
        Meter.BROKER_HOURS: Decimal(1),
        Meter.CPU_HOURS: Decimal(parse_millicores(config.cpu)) / 1000,
        Meter.MEMORY_GIB_HOURS: Decimal(parse_bytes(config.memory)) / GIB,
        Meter.STORAGE_GIB_HOURS: Decimal(parse_bytes(config.storage)) / GIB,
    }
    hibernated = isinstance(config, EffectiveConfiguration) and config.hibernated
    used = {meter: units * members for meter, units in per_member.items()}
    used[Meter.CONTROLLER_HOURS] = Decimal(plan.topology.controllers if members else 0)
    return {
        meter: Decimal(0) if hibernated and meter is not Meter.STORAGE_GIB_HOURS else used[meter]
        for meter in plan.meters
        if meter in used
    }


def monthly_estimate(config: Configuration, plan: PlanSpec) -> Cost | None:
    """Returns the cost of a month, or None if the plan has no prices."""
    if plan.pricing is None:
        return None
    rates: Mapping[str, str] = plan.pricing.rates
    used = hourly_usage(config, config.instances, plan)
    hourly = sum(
        (units * Decimal(rates.get(meter, 0)) for meter, units in used.items()), Decimal(0)
    )
    return Cost(hourly * HOURS_PER_MONTH, plan.pricing.currency)
