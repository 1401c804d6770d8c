"""What this release knows of each family, on each kind of data plane."""

from collections.abc import Mapping
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from chandlery.contract.errors import ChandleryError
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.controller import families
from chandlery.controller.families import kubernetes_workloads


def blueprints_for_driver(driver: str) -> Mapping[str, Blueprint]:
    return kubernetes_workloads.BLUEPRINTS if driver == "kubernetes" else families.BLUEPRINTS


def find_blueprint(family: str) -> Blueprint | None:
    return families.BLUEPRINTS.get(family) or kubernetes_workloads.BLUEPRINTS.get(family)


def import_marker_module(family: str) -> ModuleType:
    """Writes a row and reads it back. It is loaded only now, since it brings an engine's client."""
    if family == "kafka" and not find_spec("kafka"):
        raise ChandleryError(
            "Qualifying a Kafka plan needs kafka-python. Install chandlery[kafka]."
        )
    return import_module(f"chandlery.controller.families.{family}.marker")
