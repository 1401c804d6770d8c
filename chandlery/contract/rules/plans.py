"""Validates plans, and works out which engine versions they offer."""

import re
from collections.abc import Iterator

from chandlery.contract.errors import Problem, RefusedError
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.common import DeletionPolicy, OperationType
from chandlery.contract.kinds.plan import ObjectStoreSource, PlanSpec
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import bounds
from chandlery.contract.rules.entitlements import retention_error, schedule_error

_DEFAULT_FIELDS = {
    bounds.CPU: "capacity.cpu",
    bounds.MEMORY: "capacity.memory",
    bounds.STORAGE: "capacity.storage",
    bounds.INSTANCES: "topology.defaultInstances",
    bounds.SHARDS: "topology.defaultShards",
    bounds.REPLICAS: "topology.defaultReplicasPerShard",
}


def find_plan_problems(plan: PlanSpec, blueprint: Blueprint | None = None) -> list[Problem]:
    """Returns the plan's problems, each with the path of the plan's field."""
    try:
        errors = [
            *_size_errors(plan),
            *_list_errors(plan),
            *_backup_errors(plan),
            *_family_errors(plan, blueprint),
        ]
    except RefusedError as error:
        return list(error.problems)
    return [Problem(Reason.INVALID_PLAN, message, field) for field, message in errors]


def image_release(image: str) -> str | None:
    """Returns the release that starts an image's tag: 17.10 for `postgresql:17.10-bookworm`."""
    match = re.search(
        r":v?([0-9]{1,18}+(?:\.[0-9]{1,18})*+)(?![0-9])[^:/]*$", image.partition("@")[0]
    )
    return match[1] if match else None


def is_in_series(version: str, series: str) -> bool:
    return f"{version}.".startswith(f"{series}.")


def major_version(version: str) -> str:
    return version.partition(".")[0]


def version_series(version: str, rolling: bool | None) -> str:
    """Returns the part that a minor upgrade keeps. `rolling` is the blueprint's `rolling_lines`."""
    return ".".join(version.split(".")[: 2 if rolling else 1])


def version_key(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"[0-9]+", version)))


def offered_versions(plan: PlanSpec, series: str = "") -> list[str]:
    """Returns the versions for a new service, newest first. A restore passes its `series`."""
    series = series or major_version(plan.engine_version)
    tags = {
        release
        for image in plan.allowed_images
        if (release := image_release(image)) and is_in_series(release, series)
    }
    # A bare series stands for its images, where it has any.
    default = {plan.engine_version} if is_in_series(plan.engine_version, series) else set()
    versions = tags if tags and plan.engine_version == series else tags | default
    return sorted(versions, key=version_key, reverse=True)


def _size_errors(plan: PlanSpec) -> Iterator[tuple[str, str]]:
    ranges, topology = bounds.get_size_ranges(plan), plan.topology
    for bound in ranges.values():
        if not bound.allows(bound.default):
            minimum = bound.dimension.format(bound.minimum)
            message = (
                f"The default, {bound.default_display},"
                f" is not between {minimum} and {bound.maximum_display}."
            )
            yield _DEFAULT_FIELDS[bound.dimension], message
    if topology.sharded and topology.min_default_max(bounds.INSTANCES.key):
        yield "topology", "Count in instances or in shards, not in both."
    copies = bounds.REPLICAS if topology.sharded else bounds.INSTANCES
    if topology.synchronous_standbys >= ranges[copies.key].minimum:
        message = "The minimum number of members is too small for these and a primary."
        yield "topology.synchronousStandbys", message
    if plan.capacity.storage_class and plan.capacity.storage_role:
        yield "capacity.storageClass", "Give this or storageRole, not both."


def _list_errors(plan: PlanSpec) -> Iterator[tuple[str, str]]:
    for index, type_ in enumerate(plan.operations.auto_approve):
        if type_ not in plan.operations.allowed:
            yield f"operations.autoApprove.{index}", f"{type_} is not in operations.allowed."
    for index, image in enumerate(plan.allowed_images):
        if image_release(image) is None:
            message = "The image's tag must begin with the release, as in postgresql:17.10."
            yield f"allowedImages.{index}", message
    for meter in plan.pricing.rates if plan.pricing else ():
        if meter not in plan.meters:
            yield f"pricing.rates.{meter}", f"{meter} is not in meters."


def _backup_errors(plan: PlanSpec) -> Iterator[tuple[str, str]]:
    backup = plan.backup
    if error := retention_error(backup.retention_days, backup):
        yield "backup.retentionDays", error
    schedules = {"backup.schedule": backup.schedule, "backup.drillSchedule": backup.drill_schedule}
    for field, schedule in schedules.items():
        if schedule is not None and (error := schedule_error(schedule, backup)):
            yield field, error
    if backup.object_store_source is ObjectStoreSource.PROJECT_BUCKET_CLAIM:
        if not backup.object_bucket_claim_name:
            yield "backup.objectBucketClaimName", "ProjectBucketClaim needs the claim's name."
        if not (backup.object_store_endpoint or "").startswith("https://"):
            yield "backup.objectStoreEndpoint", "ProjectBucketClaim needs an https:// endpoint."
    needs_backups = plan.allowed_deletion_policies == [DeletionPolicy.SNAPSHOT_AND_DELETE]
    if needs_backups and not backup.enabled:
        yield "allowedDeletionPolicies", "Without backups, no service could ever be deleted."


def _family_errors(plan: PlanSpec, blueprint: Blueprint | None) -> Iterator[tuple[str, str]]:
    if blueprint is None:
        return
    if plan.topology.sharded != blueprint.sharded:
        unit = "shards" if blueprint.sharded else "instances"
        yield "topology", f"{blueprint.title} counts in {unit}."
    if plan.backup.enabled and not blueprint.operation(OperationType.BACKUP):
        yield "backup.enabled", f"{blueprint.title} has no backups."
    for index, meter in enumerate(plan.meters):
        if meter not in blueprint.meters:
            yield f"meters.{index}", f"{blueprint.title} has no meter {meter}."
