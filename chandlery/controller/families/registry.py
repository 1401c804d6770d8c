"""Lists the engine families, and loads each part of one when it is first used."""

from dataclasses import dataclass
from functools import cached_property, partial
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING, cast

from chandlery.adapters.home import Home
from chandlery.adapters.tools import ETCD, Toolset
from chandlery.contract.errors import ChandleryError
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.controller.families.postgresql.local.releases import tools_for

if TYPE_CHECKING:
    from chandlery.adapters.kube.cluster import Cluster
    from chandlery.controller.planes.kubernetes.plane import KubernetesPlane
    from chandlery.controller.planes.kubernetes.workload import Workload
    from chandlery.controller.planes.local.plane import LocalPlane
    from chandlery.controller.planes.local.server import Server


@dataclass(frozen=True)
class EngineFamily:
    """Names a family's folder, and the classes in it that run the family."""

    name: str
    workload_class: str
    """The `Workload` in `kubernetes/workload.py`."""
    server_class: str = ""
    """The `Server` in `local/server.py`, if the local plane runs it with `ServerDriver`."""
    driver_class: str = ""
    """The `Driver` in `local/driver.py`, if it has a local driver of its own instead."""

    def import_module(self, module: str) -> ModuleType:
        return import_module(f"{__package__}.{self.name}.{module}")

    @property
    def runs_locally(self) -> bool:
        return bool(self.server_class or self.driver_class)

    @property
    def local_blueprint(self) -> Blueprint:
        return cast(Blueprint, self.import_module("blueprint").BLUEPRINT)

    @cached_property
    def workload(self) -> "Workload":
        module = self.import_module("kubernetes.workload")
        return cast("Workload", getattr(module, self.workload_class)())

    @cached_property
    def server(self) -> "Server":
        return cast("Server", getattr(self.import_module("local.server"), self.server_class)())


FAMILIES = {
    family.name: family
    for family in (
        EngineFamily("postgresql", "CloudNativePG", driver_class="PostgresqlLocalDriver"),
        EngineFamily("valkey", "ValkeyWorkload", "ValkeyServer"),
        EngineFamily("mysql", "MySqlWorkload", "MySqlServer"),
        EngineFamily("mariadb", "MariaDbWorkload", "MariaDbServer"),
        EngineFamily("clickhouse", "ClickHouseWorkload", "ClickHouseServer"),
        EngineFamily("kafka", "KafkaWorkload"),
        EngineFamily("forgejo", "ForgejoWorkload"),
    )
}


def blueprints_for_driver(driver: str) -> dict[str, Blueprint]:
    """Returns the blueprint of each family that this kind of data plane runs."""
    if driver == "kubernetes":
        return {name: family.workload.blueprint for name, family in FAMILIES.items()}
    return {
        name: family.local_blueprint for name, family in FAMILIES.items() if family.runs_locally
    }


def find_blueprint(name: str) -> Blueprint | None:
    """Returns a family's local blueprint, or else its Kubernetes one."""
    if (family := FAMILIES.get(name)) is None:
        return None
    return family.local_blueprint if family.runs_locally else family.workload.blueprint


def import_marker_module(name: str) -> ModuleType:
    """Returns the module that writes a row to a service of this family and reads it back."""
    if name == "kafka" and not find_spec("kafka"):
        raise ChandleryError(
            "Qualifying a Kafka plan needs kafka-python. Install chandlery[kafka]."
        )
    return FAMILIES[name].import_module("marker")


def find_toolset(name: str) -> Toolset | None:
    """Returns the toolset of this name, if an engine of the local plane may run on it."""
    prefix, _, release = name.partition("-")
    if prefix == "postgresql":
        return tools_for(release)
    servers = (family.server for family in FAMILIES.values() if family.server_class)
    toolsets = (ETCD, *(tools for server in servers for tools in server.toolsets))
    return next((tools for tools in toolsets if tools.name == name), None)


def build_local_plane(name: str, home: Home) -> "LocalPlane":
    from chandlery.controller.planes.local.driver import ServerDriver
    from chandlery.controller.planes.local.plane import LocalPlane

    drivers = [
        partial(ServerDriver, family.server)
        if family.server_class
        else getattr(family.import_module("local.driver"), family.driver_class)
        for family in FAMILIES.values()
        if family.runs_locally
    ]
    return LocalPlane(name, home, drivers)


def build_kubernetes_plane(name: str, cluster: "Cluster") -> "KubernetesPlane":
    from chandlery.controller.planes.kubernetes.plane import KubernetesPlane

    return KubernetesPlane(name, cluster, [family.workload for family in FAMILIES.values()])
