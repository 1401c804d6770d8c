"""Makes ClickHouse serve a new certificate. Release 18.16 reads one only when it starts."""

import ssl
from datetime import timedelta

from chandlery.adapters import pki
from chandlery.adapters.ports import LOOPBACK
from chandlery.contract.meta import utc_now
from chandlery.controller.families.clickhouse.client import ClickHouseClient
from chandlery.controller.planes.interface import ServerUnreachableError
from chandlery.controller.planes.local.layout import EngineLayout, member_part

_MIN_REMAINING_LIFETIME = timedelta(days=7)


def reload(admin: ClickHouseClient, layout: EngineLayout) -> bool:
    """Returns whether the server has the new certificate. If not, restarts it once it is idle.

    It restarts at once only if clients cannot verify the old certificate, or soon could not.
    """
    admin.execute("SYSTEM RELOAD CONFIG")
    try:
        served = pki.parse_certificate(
            ssl.get_server_certificate((LOOPBACK, admin.port), timeout=3)
        )
    except OSError as error:
        raise ServerUnreachableError("ClickHouse does not answer.") from error
    if served == pki.parse_certificate(layout.engine.secrets["tls.crt"]):
        return True
    lacks_name = layout.plane.public_host not in (None, *pki.list_hosts(served))
    is_urgent = lacks_name or served.not_valid_after_utc - utc_now() < _MIN_REMAINING_LIFETIME
    if is_urgent or _is_idle(admin, layout):
        layout.plane.supervisor.signal(layout.program_name(member_part(1)), "TERM")
    return False


def _is_idle(admin: ClickHouseClient, layout: EngineLayout) -> bool:
    """Whether a restart would end no connection or backup, and empty no table."""
    [(connections, in_memory)] = admin.fetch_rows(
        "SELECT (SELECT sum(value) FROM system.metrics"
        " WHERE metric IN ('TCPConnection', 'HTTPConnection')),"
        " (SELECT count() FROM system.tables WHERE engine = 'Memory')"
    )
    backups = layout.plane.supervisor.states(layout.plane.backup_job_name(layout.engine.id, ""))
    return int(connections) <= 1 and not int(in_memory or 0) and not backups
