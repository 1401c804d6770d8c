"""The parameters that a plan governs. Every family that has one spells it the same way."""

from collections.abc import Iterator
from dataclasses import dataclass

from chandlery.contract.errors import Problem
from chandlery.contract.kinds.common import Capability
from chandlery.contract.kinds.plan import ObjectStoreSource, PlanBackup, PlanSpec
from chandlery.contract.meta import Json, get_path
from chandlery.contract.quantities import format_count
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.schedules import ScheduleError, shortest_gap_minutes

_SCHEMA_REJECTED = Reason.PARAMETER_SCHEMA_REJECTED
_EXPOSE_PATH = "expose.type"
_POOLER_PATH = "pooler.enabled"
BREAK_GLASS_PATH = "breakGlass.enableSuperuserAccess"
QUERY_NODES_PATH = "queryNodes"
_STORE_PATH = "backup.store.endpoint"


@dataclass(frozen=True)
class BackupPolicy:
    schedule: str | None
    retention_days: int


def backup_policy(plan: PlanSpec, parameters: Json) -> BackupPolicy | None:
    """None unless both the plan and the service have backups on."""
    own = parameters.get("backup", {})
    if not (plan.backup.enabled and own.get("enabled", True)):
        return None
    return BackupPolicy(
        own.get("schedule", plan.backup.schedule),
        int(own.get("retentionDays", plan.backup.retention_days)),
    )


def retention_error(days: int, limits: PlanBackup) -> str | None:
    least, most = limits.min_retention_days, limits.max_retention_days
    if least <= days <= most:
        return None
    return (
        f"{format_count(days, 'day')} is outside this plan. Choose between {least} and {most} days."
    )


def schedule_error(schedule: str, limits: PlanBackup) -> str | None:
    try:
        gap = shortest_gap_minutes(schedule)
    except ScheduleError as error:
        return str(error)
    if gap >= limits.min_schedule_interval_minutes:
        return None
    return (
        f"It runs {format_count(gap, 'minute')} apart."
        f" This plan needs at least {limits.min_schedule_interval_minutes}."
    )


def entitlement_problems(parameters: Json, plan: PlanSpec) -> Iterator[Problem]:
    """`parameters` have passed their family's schema."""
    for reason, path, fault in _entitlement_errors(parameters, plan):
        if fault:
            yield Problem(reason, fault, f"parameters.{path}")


def _entitlement_errors(
    parameters: Json, plan: PlanSpec
) -> Iterator[tuple[Reason, str, str | None]]:
    backup, denied = parameters.get("backup", {}), Reason.PLAN_NOT_ENTITLED
    if backup and backup.get("enabled", True) and not plan.backup.enabled:
        yield denied, "backup", "This plan has no backups."
    if "retentionDays" in backup:
        yield (
            _SCHEMA_REJECTED,
            "backup.retentionDays",
            retention_error(int(backup["retentionDays"]), plan.backup),
        )
    if "schedule" in backup:
        yield _SCHEMA_REJECTED, "backup.schedule", schedule_error(backup["schedule"], plan.backup)
    stores = plan.backup.allowed_custom_endpoints
    if (store := get_path(parameters, _STORE_PATH)) is not None and store not in stores:
        yield (
            denied,
            _STORE_PATH,
            f"Choose {' or '.join(stores)}."
            if stores
            else "This plan allows no store of your own.",
        )
    exposure = get_path(parameters, _EXPOSE_PATH)
    if exposure == "loadbalancer" and not plan.exposure.allow_public_load_balancer:
        yield denied, _EXPOSE_PATH, "This plan allows no public load balancer."
    if exposure == "gateway" and plan.exposure.gateway is None:
        yield _SCHEMA_REJECTED, _EXPOSE_PATH, "This plan has no gateway."
    if parameters.get(QUERY_NODES_PATH, 0) > (most := plan.topology.max_query_nodes):
        yield denied, QUERY_NODES_PATH, f"This plan allows {most or 'none'} for each shard."
    if get_path(parameters, BREAK_GLASS_PATH) and not plan.credentials.allow_break_glass:
        yield denied, BREAK_GLASS_PATH, "This plan allows no superuser access."


def needed_capabilities(plan: PlanSpec, parameters: Json) -> set[str]:
    """What the data plane must be able to do, for this plan and these parameters."""
    own_bucket = plan.backup.object_store_source is ObjectStoreSource.PROJECT_BUCKET_CLAIM
    asked = {
        Capability.PROJECT_OBJECT_STORE: plan.backup.enabled and own_bucket,
        Capability.CUSTOM_OBJECT_STORE: get_path(parameters, _STORE_PATH) is not None,
        Capability.PUBLIC_LOAD_BALANCER: get_path(parameters, _EXPOSE_PATH) == "loadbalancer",
        Capability.GATEWAY: get_path(parameters, _EXPOSE_PATH) == "gateway",
        Capability.BREAK_GLASS: get_path(parameters, BREAK_GLASS_PATH),
        Capability.CONNECTION_POOLER: get_path(parameters, _POOLER_PATH),
    }
    return {
        *plan.required_capabilities,
        *(capability for capability, needed in asked.items() if needed),
    }
