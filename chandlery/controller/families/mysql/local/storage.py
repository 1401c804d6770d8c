"""Says which of MySQL's and MariaDB's files are data, and frees those that tenants cannot."""

import os
from collections.abc import Sequence
from contextlib import suppress

from chandlery.contract.kinds.service_status import StorageAccess
from chandlery.contract.quantities import MIB
from chandlery.controller.planes.local.layout import EngineLayout, member_part
from chandlery.controller.planes.local.storage_usage import FileKind, StorageProfile

PID_FILE, SLOW_LOG_FILE = "server.pid", "slow.log"
_REDO_LOGS = dict.fromkeys(("#innodb_redo", "ib_logfile0"), FileKind.LOG)
_MAX_SLOW_LOG_BYTES, _MAX_TEMPORARY_TABLESPACE_BYTES = MIB, 32 * MIB


def _classify(folder: tuple[str, ...], names: Sequence[str]) -> dict[str, FileKind]:
    return _REDO_LOGS if folder == ("data",) else {}


PROFILE = StorageProfile(
    _classify,
    cleanup_steps=(
        "Connect as the owner. `DROP TABLE` and `TRUNCATE TABLE` free their space at once.",
        "To delete some rows, start a clean-up, run `DELETE` in batches,"
        " and then `ALTER TABLE name FORCE`.",
    ),
    minimum_bytes=160 * MIB,
    pid_file=PID_FILE,
)


def reclaim(layout: EngineLayout, access: StorageAccess) -> None:
    flags = os.O_WRONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    with suppress(FileNotFoundError):
        descriptor = os.open(layout.member_folder(1) / SLOW_LOG_FILE, flags)
        with os.fdopen(descriptor, "wb") as slow_log:
            if os.fstat(descriptor).st_size > _MAX_SLOW_LOG_BYTES:
                slow_log.truncate(0)
    # Only a restart shrinks this file. supervisord starts the server again.
    size = (layout.data_folder() / "ibtmp1").lstat().st_size
    if size > _MAX_TEMPORARY_TABLESPACE_BYTES and access is not StorageAccess.CLEANUP:
        layout.plane.supervisor.signal(layout.program_name(member_part(1)), "TERM")
