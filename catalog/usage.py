"""Computes a month's usage from services' recorded sizes and their backups."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

from django.db.models import Q

from chandlery.contract.kinds import ServiceBackup
from chandlery.contract.kinds.common import Meter
from chandlery.contract.quantities import GIB
from chandlery.contract.rules.meters import METER_UNITS, Cost
from chandlery.core.accounts.queries import organization_slugs_by_namespace
from chandlery.core.audit.models import UsageInterval
from chandlery.core.mirror.models import Backup

TimeSpan = tuple[datetime, datetime]


@dataclass(frozen=True)
class UsageLine:
    """One meter of one service, at one price."""

    namespace: str
    service: str
    service_uid: str
    plan: str
    meter: Meter
    rate: str
    currency: str
    quantity: Decimal
    organization: str

    @property
    def unit(self) -> str:
        return METER_UNITS[self.meter]

    @property
    def cost(self) -> Cost | None:
        return Cost(self.quantity * Decimal(self.rate), self.currency) if self.rate else None


@dataclass(frozen=True)
class UsageSubtotal:
    """The lines of one organization or project, added up."""

    name: str
    quantities: dict[Meter, Decimal]
    costs: list[Cost]


def next_month(month: date) -> date:
    return (month.replace(day=1) + timedelta(days=32)).replace(day=1)


def compute_usage_lines(
    month: date, now: datetime, namespaces: Collection[str] | None
) -> list[UsageLine]:
    """Returns the usage in a UTC month, of every project if `namespaces` is None."""
    start, end = (
        datetime(day.year, day.month, 1, tzinfo=UTC) for day in (month, next_month(month))
    )
    span = (start, min(end, now))
    within = Q() if namespaces is None else Q(namespace__in=namespaces)
    totals: dict[tuple[str, str, str, str, Meter, str, str], Decimal] = defaultdict(Decimal)
    for interval, meter, quantity in _iter_quantities(span, within):
        rate = interval.rates.get(meter, "")
        service = interval.service_name, interval.service_uid, interval.plan_name
        currency = interval.currency if rate else ""
        totals[(interval.namespace, *service, meter, rate, currency)] += quantity
    owners = organization_slugs_by_namespace(key[0] for key in totals)
    return [
        UsageLine(*key, quantity, owners.get(key[0], ""))
        for key, quantity in sorted(totals.items())
        if quantity
    ]


def compute_subtotals(
    lines: Iterable[UsageLine], name_of: Callable[[UsageLine], str]
) -> list[UsageSubtotal]:
    groups: dict[str, list[UsageLine]] = defaultdict(list)
    for line in lines:
        groups[name_of(line)].append(line)
    result = []
    for name, group in sorted(groups.items()):
        quantities: dict[Meter, Decimal] = defaultdict(Decimal)
        for line in group:
            quantities[line.meter] += line.quantity
        result.append(UsageSubtotal(name, dict(quantities), total_costs(group)))
    return result


def total_costs(lines: Iterable[UsageLine]) -> list[Cost]:
    """Sums the costs by currency, rounding each line as it is shown."""
    sums: dict[str, Decimal] = defaultdict(Decimal)
    for cost in filter(None, (line.cost for line in lines)):
        sums[cost.currency] += cost.rounded
    return [Cost(amount, currency) for currency, amount in sorted(sums.items())]


def _iter_quantities(span: TimeSpan, within: Q) -> Iterator[tuple[UsageInterval, Meter, Decimal]]:
    backups: dict[tuple[str, str], list[ServiceBackup]] = defaultdict(list)
    for row in Backup.objects.filter(within, created_at__lt=span[1]):
        backups[row.namespace, row.service_uid].append(row.resource)
    intervals = list(UsageInterval.objects.filter(within).order_by("started_at"))
    last = {interval.service_uid: interval for interval in intervals}
    for interval in intervals:
        end = interval.ended_at or span[1]
        hours = _overlap_hours(span, (interval.started_at, end))
        for meter, units in interval.per_hour.items():
            yield interval, Meter(meter), Decimal(units) * hours
        if Meter.BACKUP_BYTES in interval.meters:
            # Backups outlive their service, at its last prices.
            until = span[1] if last[interval.service_uid] is interval else end
            for backup in backups[interval.namespace, interval.service_uid]:
                quantity = _backup_gib_hours(backup, span, (interval.started_at, until))
                yield interval, Meter.BACKUP_BYTES, quantity


def _backup_gib_hours(backup: ServiceBackup, month: TimeSpan, priced: TimeSpan) -> Decimal:
    state, recovery = backup.status.backup, backup.status.recovery
    if not (recovery and state.completed_at and state.size_bytes):
        return Decimal(0)
    stored = (state.completed_at, recovery.removed_at or month[1])
    return Decimal(state.size_bytes) / GIB * _overlap_hours(month, priced, stored)


def _overlap_hours(*spans: TimeSpan) -> Decimal:
    """Returns the number of hours that all the spans have in common."""
    common = min(end for _, end in spans) - max(start for start, _ in spans)
    return Decimal(max(common // timedelta(milliseconds=1), 0)) / 3_600_000
