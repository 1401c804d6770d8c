"""What we ask of a member's Patroni, through its REST API."""

from contextlib import suppress

import urllib3

from chandlery.adapters.ports import LOOPBACK
from chandlery.contract.meta import Json
from chandlery.controller.families.postgresql.credentials import PATRONI_API_ROLE
from chandlery.controller.families.postgresql.local.layout import PostgresqlLayout
from chandlery.controller.planes.credentials import get_password


def get_health(layout: PostgresqlLayout, ordinal: int) -> Json:
    """Patroni's own account of its member; empty if it does not answer."""
    # `/patroni` tells the same, but first waits for a PostgreSQL that is starting.
    return _get(layout, ordinal, "health")


def has_leader(layout: PostgresqlLayout, ordinal: int) -> bool:
    told = get_health(layout, ordinal)
    return bool(told) and not told.get("cluster_unlocked")


def replica_position(layout: PostgresqlLayout, ordinal: int) -> int:
    """How much WAL it holds, or 0 if it does not say. Either count may be the greater."""
    wal = get_health(layout, ordinal).get("xlog", {})
    return max(int(wal.get(key) or 0) for key in ("received_location", "replayed_location"))


def failover_candidates(layout: PostgresqlLayout, ordinal: int) -> set[str]:
    """The members that Patroni has on record. No other may take over from the primary."""
    return set(_get(layout, ordinal, "failsafe"))


def _get(layout: PostgresqlLayout, ordinal: int, path: str) -> Json:
    with suppress(urllib3.exceptions.HTTPError, ValueError):
        url = f"http://{LOOPBACK}:{layout.member_api_port(ordinal)}/{path}"
        answer: Json = urllib3.request("GET", url, timeout=1, retries=False).json()
        return answer
    return {}


def switch_over(layout: PostgresqlLayout, primary: int, successor: str | None = None) -> None:
    """Refused unless `primary` still is. With no successor, Patroni picks one."""
    named = {"leader": layout.member_name(primary), "candidate": successor}
    _send(layout, primary, "POST", "switchover", named)


def fail_over(layout: PostgresqlLayout, successor: int) -> None:
    _send(layout, successor, "POST", "failover", {"candidate": layout.member_name(successor)})


def restart(layout: PostgresqlLayout, ordinal: int) -> None:
    _send(layout, ordinal, "POST", "restart", {})


def reload(layout: PostgresqlLayout, ordinal: int) -> None:
    _send(layout, ordinal, "POST", "reload", {})


def trigger_ha_loop(layout: PostgresqlLayout, primary: int) -> None:
    """A patch that changes nothing still makes the leader run its loop now, not in two seconds."""
    _send(layout, primary, "PATCH", "config", {"failsafe_mode": True})


def sync_dynamic_config(layout: PostgresqlLayout, ordinal: int, wanted: Json) -> None:
    current = _get(layout, ordinal, "config")
    if current and current != wanted:
        _send(layout, ordinal, "PUT", "config", wanted)


def _send(layout: PostgresqlLayout, ordinal: int, method: str, path: str, body: Json) -> None:
    """Whether it took effect shows in the next observation."""
    login = f"{PATRONI_API_ROLE}:{get_password(layout.engine, PATRONI_API_ROLE)}"
    url = f"http://{LOOPBACK}:{layout.member_api_port(ordinal)}/{path}"
    with suppress(urllib3.exceptions.HTTPError):
        urllib3.request(
            method,
            url,
            json=body,
            headers=urllib3.make_headers(basic_auth=login),
            timeout=2,
            retries=False,
        )
