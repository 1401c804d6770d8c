"""Checks pods and volumes against an instance. Each check returns what is missing, in words."""

from collections.abc import Sequence

from chandlery.contract.meta import Json, get_path
from chandlery.contract.quantities import (
    format_bytes,
    format_members,
    parse_bytes,
    parse_millicores,
)
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec
from chandlery.controller.planes.kubernetes.live_objects import (
    describe_pod_problem,
    get_container,
    is_condition_true,
    is_terminating,
    name_of,
)


def check_pods(
    instance: InstanceSpec, pods: Sequence[Json], count: int, container: str, image: str = ""
) -> str:
    """Checks that `count` pods are ready, with the instance's size and any given image."""
    for pod in pods:
        if not is_condition_true(pod, "Ready"):
            return describe_pod_problem(pod) or f"Waiting for {name_of(pod)}."
    if len(pods) != count:
        return f"Running with {format_members(len(pods))} of {count}."
    for pod in pods:
        spec = get_container(pod, container)
        if not has_desired_resources(instance, spec):
            return f"{name_of(pod)} has yet to restart with the new size."
        if image and spec["image"] != image:
            return f"{name_of(pod)} has yet to restart with {instance.release}."
    return ""


def has_desired_resources(instance: InstanceSpec, container: Json) -> bool:
    limits = get_path(container, "resources.limits") or {}
    actual = parse_millicores(limits.get("cpu", 0)), parse_bytes(limits.get("memory", 0))
    wanted = instance.configuration
    return actual == (parse_millicores(wanted.cpu), parse_bytes(wanted.memory))


def check_volumes(instance: InstanceSpec, claims: Sequence[Json]) -> str:
    if instance.engine.plan.capacity.storage_allocation_mode != "Volume":
        return ""
    wanted = parse_bytes(instance.configuration.storage)
    for claim in claims:
        size = parse_bytes(get_path(claim, "status.capacity.storage") or 0)
        if size < wanted and not is_terminating(claim):
            return f"Waiting for the volume {name_of(claim)} to reach {format_bytes(wanted)}."
    return ""
