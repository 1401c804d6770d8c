"""A client of the REST API of each member's Patroni."""

from contextlib import suppress

import urllib3

from chandlery.adapters.ports import LOOPBACK
from chandlery.contract.meta import Json
from chandlery.controller.families.postgresql.credentials import PATRONI_API_ROLE
from chandlery.controller.families.postgresql.local.layout import PostgresqlLayout
from chandlery.controller.planes.credentials import get_password


def get_health(layout: PostgresqlLayout, ordinal: int) -> Json:
    """Returns Patroni's status of its member, or {} if it does not answer."""
    # `/patroni` returns the same, but first waits for a PostgreSQL that is starting.
    return _get(layout, ordinal, "health")


def has_leader(layout: PostgresqlLayout, ordinal: int) -> bool:
    health = get_health(layout, ordinal)
    return bool(health) and not health.get("cluster_unlocked")


def replica_position(layout: PostgresqlLayout, ordinal: int) -> int:
    """Returns the greater of a replica's received and replayed WAL positions, or 0 if unknown."""
    wal = get_health(layout, ordinal).get("xlog", {})
    return max(int(wal.get(key) or 0) for key in ("received_location", "replayed_location"))


def failover_candidates(layout: PostgresqlLayout, ordinal: int) -> set[str]:
    """Returns the members that Patroni has on record. No other may take over from the primary."""
    return set(_get(layout, ordinal, "failsafe"))


def _get(layout: PostgresqlLayout, ordinal: int, path: str) -> Json:
    with suppress(urllib3.exceptions.HTTPError, ValueError):
        answer: Json = _request(layout, ordinal, "GET", path, timeout=1).json()
        return answer
    return {}


def switch_over(layout: PostgresqlLayout, primary: int, successor: str | None = None) -> None:
    """Requests a switchover, which Patroni refuses if `primary` no longer leads. With no successor,
    Patroni picks one."""
    body = {"leader": layout.member_name(primary), "candidate": successor}
    _send(layout, primary, "POST", "switchover", body)


def fail_over(layout: PostgresqlLayout, successor: int) -> None:
    _send(layout, successor, "POST", "failover", {"candidate": layout.member_name(successor)})


def restart(layout: PostgresqlLayout, ordinal: int) -> None:
    _send(layout, ordinal, "POST", "restart", {})


def reload(layout: PostgresqlLayout, ordinal: int) -> None:
    _send(layout, ordinal, "POST", "reload", {})


def trigger_ha_loop(layout: PostgresqlLayout, primary: int) -> None:
    """Makes the leader run its HA loop now, not in two seconds, by sending a no-op patch."""
    _send(layout, primary, "PATCH", "config", {"failsafe_mode": True})


def sync_dynamic_config(layout: PostgresqlLayout, ordinal: int, desired: Json) -> None:
    current = _get(layout, ordinal, "config")
    if current and current != desired:
        _send(layout, ordinal, "PUT", "config", desired)


def _send(layout: PostgresqlLayout, ordinal: int, method: str, path: str, body: Json) -> None:
    """Sends a request and ignores the response. The next observation shows whether it worked."""
    with suppress(urllib3.exceptions.HTTPError):
        _request(layout, ordinal, method, path, timeout=2, body=body)


def _request(
    layout: PostgresqlLayout,
    ordinal: int,
    method: str,
    path: str,
    timeout: float,
    body: Json | None = None,
) -> urllib3.BaseHTTPResponse:
    login = f"{PATRONI_API_ROLE}:{get_password(layout.engine, PATRONI_API_ROLE)}"
    url = f"http://{LOOPBACK}:{layout.member_api_port(ordinal)}/{path}"
    headers = urllib3.make_headers(basic_auth=login)
    return urllib3.request(method, url, json=body, headers=headers, timeout=timeout, retries=False)
