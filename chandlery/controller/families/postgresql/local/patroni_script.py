"""Runs Patroni so that a primary that was shut down cleanly starts again as the primary.

Patroni itself starts every member as a standby and then promotes one, and PostgreSQL empties its
unlogged tables whenever it starts as a standby. This script extends Patroni's HA loop and its REST
API, so check it against each new release of Patroni. Runs on PostgreSQL's own Python, so it imports
nothing of ours.
"""

# mypy: disable-error-code="import-not-found"

import logging
import subprocess
import time
from pathlib import Path

from patroni.postgresql.misc import PostgresqlRole, PostgresqlState

# Patroni's modules import each other, and load only in this order.
# isort: split
import patroni.ha

# isort: split
import patroni.api
from patroni.__main__ import main

_WAIT_FOR_PRIMARY_SECONDS = 30
_parse_any_request = patroni.api.RestApiHandler.parse_request


def _timeline(data: Path) -> int:
    """Returns a member's newest timeline. A promotion writes its history file first."""
    return max((int(file.stem, 16) for file in data.glob("pg_wal/*.history")), default=1)


def _is_standby(data: Path) -> bool:
    return (data / "standby.signal").exists()


def _other_members_data(data: Path) -> list[Path]:
    return [other for other in data.parents[1].glob("member-*/data") if other != data]


def _stopped_as_last_primary(data: Path) -> bool:
    """Whether the member shut down cleanly as the primary, and no other was promoted since."""
    if _is_standby(data):
        return False
    control = subprocess.run(["pg_controldata", data], capture_output=True, text=True, check=False)
    if not any(line.endswith(" shut down") for line in control.stdout.splitlines()):
        return False
    timeline = _timeline(data)
    return all(
        _timeline(other) < timeline or (_timeline(other) == timeline and _is_standby(other))
        for other in _other_members_data(data)
    )


class Ha(patroni.ha.Ha):  # type: ignore[misc]
    _just_started = True
    _wait_until: float | None = None

    def recover(self) -> str:
        """Starts PostgreSQL, which is not running."""
        just_started, self._just_started = self._just_started, False
        if just_started and self._claim_leadership():
            # In this state Patroni starts a leader's PostgreSQL directly as the primary.
            self.state_handler.set_role(PostgresqlRole.PRIMARY)
            self.state_handler.set_state(PostgresqlState.CRASHED)
            logging.getLogger("patroni").info("Resuming as the primary after a clean shutdown.")
        return str(super().recover())

    def _claim_leadership(self) -> bool:
        data = Path(self.state_handler.data_dir)
        if self.patroni.nofailover or self.cluster.failover or not _stopped_as_last_primary(data):
            return False
        if not (self.has_lock() or (self.cluster.is_unlocked() and self.acquire_lock())):
            return False
        self.load_cluster_from_dcs()
        # Checked again, because only now can no other member be promoted.
        if not _stopped_as_last_primary(data):
            self.release_leader_key_voluntarily()
            self.load_cluster_from_dcs()
            return False
        # As after a promotion, commits must wait for a synchronous replica from the first one on.
        return bool(self.process_sync_replication_prepromote())

    def process_healthy_cluster(self) -> str:
        """Ends the wait for the last primary, since there is a leader now."""
        self._wait_until = 0
        return str(super().process_healthy_cluster())

    def is_healthiest_node(self) -> bool:
        """Whether to run for leader. A replica that has just started defers to the last primary."""
        if self._wait_until is None:
            self._wait_until = time.monotonic() + _WAIT_FOR_PRIMARY_SECONDS
        if time.monotonic() < self._wait_until and not self.cluster.failover:
            others = _other_members_data(Path(self.state_handler.data_dir))
            if any(map(_stopped_as_last_primary, others)):
                return False
        return bool(super().is_healthiest_node())


def _parse_request(handler: patroni.api.RestApiHandler) -> bool:
    """Demands the API's password for reading too, since other services can reach its port."""
    return bool(_parse_any_request(handler) and handler.server.check_access(handler))


if __name__ == "__main__":
    patroni.api.RestApiHandler.parse_request = _parse_request
    patroni.ha.Ha = Ha
    main()
