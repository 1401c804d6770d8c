"""Checks the parameters that a plan governs. They have the same paths in every family."""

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
    """Returns the backup policy, or None unless both the plan and the service enable backups."""
    backup = parameters.get("backup", {})
    if not (plan.backup.enabled and backup.get("enabled", True)):
        return None
    return BackupPolicy(
        backup.get("schedule", plan.backup.schedule),
        int(backup.get("retentionDays", plan.backup.retention_days)),
    )


def retention_error(days: int, limits: PlanBackup) -> str | None:
    low, high = limits.min_retention_days, limits.max_retention_days
    if low <= days <= high:
        return None
    return (
        f"{format_count(days, 'day')} is outside this plan. Choose between {low} and {high} days."
    )


def schedule_error(schedule: str, limits: PlanBackup) -> str | None:
    try:
        gap = shortest_gap_minutes(schedule)
    except ScheduleError as error:
        return str(error)
    if gap >= limits.min_schedule_interval_minutes:
        return None
    return (
        f"Runs of this schedule are {format_count(gap, 'minute')} apart."
        f" This plan needs at least {limits.min_schedule_interval_minutes}."
    )


def entitlement_problems(parameters: Json, plan: PlanSpec) -> Iterator[Problem]:
    """Yields what the plan forbids in `parameters`, which have passed their family's schema."""
    for reason, path, error in _entitlement_errors(parameters, plan):
        if error:
            yield Problem(reason, error, f"parameters.{path}")


def _entitlement_errors(
    parameters: Json, plan: PlanSpec
) -> Iterator[tuple[Reason, str, str | None]]:
    backup, denied = parameters.get("backup", {}), Reason.PLAN_NOT_ENTITLED
    if backup and backup.get("enabled", True) and not plan.backup.enabled:
        yield denied, "backup", "This plan has no backups."
    if "retentionDays" in backup:
        error = retention_error(int(backup["retentionDays"]), plan.backup)
        yield _SCHEMA_REJECTED, "backup.retentionDays", error
    if "schedule" in backup:
        yield _SCHEMA_REJECTED, "backup.schedule", schedule_error(backup["schedule"], plan.backup)
    stores = plan.backup.allowed_custom_endpoints
    if (store := get_path(parameters, _STORE_PATH)) is not None and store not in stores:
        choose = f"Choose {' or '.join(stores)}."
        yield denied, _STORE_PATH, choose if stores else "This plan allows no store of your own."
    exposure = get_path(parameters, _EXPOSE_PATH)
    if exposure == "loadbalancer" and not plan.exposure.allow_public_load_balancer:
        yield denied, _EXPOSE_PATH, "This plan allows no public load balancer."
    if exposure == "gateway" and plan.exposure.gateway is None:
        yield _SCHEMA_REJECTED, _EXPOSE_PATH, "This plan has no gateway."
    if parameters.get(QUERY_NODES_PATH, 0) > (limit := plan.topology.max_query_nodes):
        yield denied, QUERY_NODES_PATH, f"This plan allows {limit or 'none'} for each shard."
    if get_path(parameters, BREAK_GLASS_PATH) and not plan.credentials.allow_break_glass:
        yield denied, BREAK_GLASS_PATH, "This plan allows no superuser access."


def needed_capabilities(plan: PlanSpec, parameters: Json) -> set[str]:
    """Returns the capabilities that a data plane needs for this plan and these parameters."""
    own_bucket = plan.backup.object_store_source is ObjectStoreSource.PROJECT_BUCKET_CLAIM
    needs = {
        Capability.PROJECT_OBJECT_STORE: plan.backup.enabled and own_bucket,
        Capability.CUSTOM_OBJECT_STORE: get_path(parameters, _STORE_PATH) is not None,
        Capability.PUBLIC_LOAD_BALANCER: get_path(parameters, _EXPOSE_PATH) == "loadbalancer",
        Capability.GATEWAY: get_path(parameters, _EXPOSE_PATH) == "gateway",
        Capability.BREAK_GLASS: get_path(parameters, BREAK_GLASS_PATH),
        Capability.CONNECTION_POOLER: get_path(parameters, _POOLER_PATH),
    }
    return {
        *plan.required_capabilities,
        *(capability for capability, needed in needs.items() if needed),
    }
