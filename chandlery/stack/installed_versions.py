"""Fits the shipped catalog to the programs that this machine has."""

from collections.abc import Iterable

from chandlery.contract.kinds import ManagedServicePlan
from chandlery.contract.meta import Json
from chandlery.controller.families.registry import FAMILIES


def use_installed_versions(manifests: Iterable[Json]) -> None:
    """Sets each plan to the installed version series, with a revision of its own per series."""
    for spec in (plan["spec"] for plan in manifests if plan["kind"] == ManagedServicePlan.API.kind):
        family = FAMILIES.get(spec["classRef"]["name"])
        server = family.server if family and family.server_class else None
        if server and server.version_series not in ("", spec["engineVersion"]):
            spec |= {
                "engineVersion": server.version_series,
                "revision": f"{spec['revision']}+{server.version_series}",
            }
