"""What we ask of a member's Patroni, through its REST API."""

from contextlib import suppress

import urllib3

from chandlery.adapters.ports import LOOPBACK
from chandlery.contract.meta import Json
from chandlery.controller.families.postgresql.credentials import PATRONI_API
from chandlery.controller.families.postgresql.local.layout import Layout
from chandlery.controller.planes.credentials import password


def state_of(layout: Layout, ordinal: int) -> Json:
    """Patroni's own account of its member; empty if it does not answer."""
    # `/patroni` tells the same, but first waits for a PostgreSQL that is starting.
    return _get(layout, ordinal, "health")


def has_leader(layout: Layout, ordinal: int) -> bool:
    told = state_of(layout, ordinal)
    return bool(told) and not told.get("cluster_unlocked")


def replica_position(layout: Layout, ordinal: int) -> int:
    """How much WAL it holds, or 0 if it does not say. Either count may be the greater."""
    wal = state_of(layout, ordinal).get("xlog", {})
    return max(int(wal.get(key) or 0) for key in ("received_location", "replayed_location"))


def candidates(layout: Layout, ordinal: int) -> set[str]:
    """The members that Patroni has on record. No other may take over from the primary."""
    return set(_get(layout, ordinal, "failsafe"))


def _get(layout: Layout, ordinal: int, path: str) -> Json:
    with suppress(urllib3.exceptions.HTTPError, ValueError):
        url = f"http://{LOOPBACK}:{layout.member_api_port(ordinal)}/{path}"
        answer: Json = urllib3.request("GET", url, timeout=1, retries=False).json()
        return answer
    return {}


def switch_over(layout: Layout, primary: int, successor: str | None = None) -> None:
    """Refused unless `primary` still is. With no successor, Patroni picks one."""
    named = {"leader": layout.member_name(primary), "candidate": successor}
    _ask(layout, primary, "POST", "switchover", named)


def fail_over(layout: Layout, successor: int) -> None:
    _ask(layout, successor, "POST", "failover", {"candidate": layout.member_name(successor)})


def restart(layout: Layout, ordinal: int) -> None:
    _ask(layout, ordinal, "POST", "restart", {})


def reload(layout: Layout, ordinal: int) -> None:
    _ask(layout, ordinal, "POST", "reload", {})


def hurry(layout: Layout, primary: int) -> None:
    """A patch that changes nothing still makes the leader run its loop now, not in two seconds."""
    _ask(layout, primary, "PATCH", "config", {"failsafe_mode": True})


def keep_shared_config(layout: Layout, ordinal: int, wanted: Json) -> None:
    current = _get(layout, ordinal, "config")
    if current and current != wanted:
        _ask(layout, ordinal, "PUT", "config", wanted)


def _ask(layout: Layout, ordinal: int, method: str, path: str, body: Json) -> None:
    """Whether it took effect shows in the next observation."""
    login = f"{PATRONI_API}:{password(layout.engine, PATRONI_API)}"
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
