"""What this release knows of each family, on each kind of data plane."""

from collections.abc import Mapping

from contract.kinds.blueprint import Blueprint
from runtime import families
from runtime.families import on_kubernetes


def blueprints_on(driver: str) -> Mapping[str, Blueprint]:
    return on_kubernetes.BLUEPRINTS if driver == "kubernetes" else families.BLUEPRINTS
