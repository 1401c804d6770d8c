"""Enforces a storage block on a `Server`, through the rights of its logins."""

from collections.abc import Callable
from dataclasses import dataclass

from chandlery.contract.kinds.service_status import StorageAccess
from chandlery.controller.planes.interface import Engine
from chandlery.controller.planes.local import storage_block
from chandlery.controller.planes.local.layout import EngineLayout
from chandlery.controller.planes.local.plane import LocalPlane
from chandlery.controller.planes.local.server import Server
from chandlery.controller.planes.local.storage_usage import StorageProfile


@dataclass
class ServerStorageEnforcer:
    """Implements `StorageEnforcer`."""

    server: Server
    plane: LocalPlane
    reapply_logins: Callable[[EngineLayout, bool], bool]

    @property
    def profile(self) -> StorageProfile:
        return self.server.storage_profile

    def enforce(self, engine: Engine, *, end_sessions: bool) -> bool:
        layout = EngineLayout(self.plane, engine)
        access = storage_block.read_access(layout)
        needs_end = self.profile.sessions_keep_rights or access is StorageAccess.LOCKED
        self.server.pause_background_writes(layout, access)
        return self.reapply_logins(layout, end_sessions and needs_end)

    def maintain(self, engine: Engine) -> None:
        layout = EngineLayout(self.plane, engine)
        if access := storage_block.read_access(layout):
            # A restart of the server ends the pause.
            self.server.pause_background_writes(layout, access)
            self.server.reclaim_storage(layout, access)
