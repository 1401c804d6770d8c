"""Fits the shipped catalog to the programs that this machine has."""

from collections.abc import Iterable

from chandlery.contract.kinds import ManagedServicePlan
from chandlery.contract.meta import Json
from chandlery.controller.families.registry import FAMILIES


def use_installed_versions(manifests: Iterable[Json]) -> None:
    """A plan must name the line that really runs. Each line is a revision of its own."""
    for spec in (each["spec"] for each in manifests if each["kind"] == ManagedServicePlan.API.kind):
        family = FAMILIES.get(spec["classRef"]["name"])
        server = family.server if family and family.server_class else None
        if server and server.version_series not in ("", spec["engineVersion"]):
            spec |= {
                "engineVersion": server.version_series,
                "revision": f"{spec['revision']}+{server.version_series}",
            }
