"""For workloads whose objects depend on what the cluster already holds."""

from contract.meta import Json
from runtime.planes.kubernetes.live import Live
from runtime.planes.kubernetes.site import Site
from runtime.planes.kubernetes.workload import Workload


class StagedWorkload(Workload):
    def desired_now(self, site: Site, live: Live) -> list[Json]:
        """Returns what to apply instead of `desired`, such as a Job that must finish first."""
        return self.desired(site)

    def backup_now(self, site: Site, name: str, live: Live) -> list[Json]:
        """Returns what to apply instead of `backup`, such as a Job beside today's primary."""
        return self.backup(site, name)


def desired(workload: Workload, site: Site, live: Live) -> list[Json]:
    if isinstance(workload, StagedWorkload):
        return workload.desired_now(site, live)
    return workload.desired(site)


def backup(workload: Workload, site: Site, name: str, live: Live) -> list[Json]:
    if isinstance(workload, StagedWorkload):
        return workload.backup_now(site, name, live)
    return workload.backup(site, name)
