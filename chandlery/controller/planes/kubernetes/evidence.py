"""Whether pods and volumes are as a site wants them. Each returns what is missing, in words."""

from collections.abc import Sequence

from chandlery.contract.meta import Json, value_at
from chandlery.contract.quantities import parse_bytes, parse_millicores, show_bytes, show_members
from chandlery.controller.planes.kubernetes.live import (
    container_of,
    holds,
    leaving,
    name_of,
    trouble_of,
)
from chandlery.controller.planes.kubernetes.site import Site


def of_pods(site: Site, pods: Sequence[Json], count: int, container: str, image: str = "") -> str:
    """That many are ready, at the site's size and, if one is given, with that image."""
    for pod in pods:
        if not holds(pod, "Ready"):
            return trouble_of(pod) or f"Waiting for {name_of(pod)}."
    if len(pods) != count:
        return f"Running with {show_members(len(pods))} of {count}."
    for pod in pods:
        found = container_of(pod, container)
        if not has_size(site, found):
            return f"{name_of(pod)} has yet to restart with the new size."
        if image and found["image"] != image:
            return f"{name_of(pod)} has yet to restart with {site.release}."
    return ""


def has_size(site: Site, container: Json) -> bool:
    limits = value_at(container, "resources.limits") or {}
    return (parse_millicores(limits.get("cpu", 0)), parse_bytes(limits.get("memory", 0))) == (
        parse_millicores(site.configuration.cpu),
        parse_bytes(site.configuration.memory),
    )


def of_volumes(site: Site, claims: Sequence[Json]) -> str:
    if site.engine.plan.capacity.storage_allocation_mode != "Volume":
        return ""
    wanted = parse_bytes(site.configuration.storage)
    for each in claims:
        size = parse_bytes(value_at(each, "status.capacity.storage") or 0)
        if size < wanted and not leaving(each):
            return f"Waiting for the volume {name_of(each)} to reach {show_bytes(wanted)}."
    return ""
