from collections.abc import Sequence

from chandlery.contract.kinds.common import Capability
from chandlery.controller.planes.interface import (
    BackupSource,
    DriverError,
    Engine,
    EngineId,
    RecoveryWindow,
)


class NoArchiveMixin:
    """The rest of `Driver`, for engines that keep no archive and whose blueprints offer no more."""

    capabilities: Sequence[Capability] = ()

    def recovery_windows(
        self, sources: Sequence[BackupSource]
    ) -> dict[BackupSource, RecoveryWindow]:
        return dict.fromkeys(sources, RecoveryWindow(None, complete=False))

    def archive_now(self, engine: Engine) -> None: ...

    def stop_archiving(self, engine: Engine) -> None: ...

    def prune_archive(
        self, engine: EngineId, needed: Sequence[BackupSource], growing: str | None
    ) -> None: ...

    def move_primary(self, engine: Engine, old: str, new: str, *, force: bool) -> None:
        raise DriverError("This engine's primary cannot be moved on request.")

    def upgrade_data(self, engine: Engine, release: str, data_id: str) -> bool:
        raise DriverError("This engine cannot be upgraded in place.")

    def set_superuser(self, engine: Engine, password: str | None) -> str | None:
        raise DriverError("This engine has no break-glass login.")
