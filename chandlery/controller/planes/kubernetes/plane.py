"""The Kubernetes data plane: its drivers and its capabilities."""

from collections.abc import Iterable, Sequence

from chandlery.adapters.kube.builtin import STORAGE_CLASS
from chandlery.adapters.kube.cluster import Cluster
from chandlery.contract.kinds.common import Capability, Isolation
from chandlery.controller.planes.interface import Engine, EngineId
from chandlery.controller.planes.kubernetes import backup_locations
from chandlery.controller.planes.kubernetes.driver import KubernetesDriver
from chandlery.controller.planes.kubernetes.plane_context import PlaneContext
from chandlery.controller.planes.kubernetes.workload import Workload


class KubernetesPlane:
    isolation = Isolation.NAMESPACE_SHARED_NODES
    public_host = None
    unenforced = ()
    home = None
    backup_copies = None

    def __init__(self, name: str, cluster: Cluster, workloads: Iterable[Workload]) -> None:
        self.name, self.context = name, PlaneContext(name, cluster)
        self.drivers = {
            workload.blueprint.family: KubernetesDriver(workload, self.context)
            for workload in workloads
        }

    @property
    def capabilities(self) -> list[Capability]:
        settings = self.context.settings
        has = {
            Capability.PROJECT_OBJECT_STORE: True,
            Capability.CUSTOM_OBJECT_STORE: True,
            Capability.GATEWAY: settings.gateway is not None,
            Capability.PUBLIC_LOAD_BALANCER: settings.load_balancers,
            Capability.VOLUME_EXPANSION: self.context.cached(
                "expansion", self._supports_volume_expansion
            ),
        }
        of_drivers = {
            capability for driver in self.drivers.values() for capability in driver.capabilities
        }
        return sorted(of_drivers | {capability for capability, present in has.items() if present})

    def _supports_volume_expansion(self) -> bool:
        spec, classes = self.context.spec, self.context.cluster.items(STORAGE_CLASS)
        expandable = {
            item["metadata"]["name"] for item in classes if item.get("allowVolumeExpansion")
        }
        return {*spec.storage_roles.values(), *spec.storage_budgets} <= expandable

    def record_service(self, engine: Engine, unfinished_operations: Sequence[str]) -> None:
        """Does nothing: the engines are objects of the same cluster."""

    def backup_store_problem(self) -> str | None:
        """Returns None: each engine has its own store, which its driver reports on."""
        return None

    def delete_backup(self, engine: EngineId, name: str) -> bool:
        location = backup_locations.get_location(self.context.cluster, engine)
        return location is None or self.drivers[location.family].backups.delete_backup(
            engine, location, name
        )
