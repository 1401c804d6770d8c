"""Keeps engines within their booked storage, on a disk that has no quotas.

An engine's files are measured only when the disk's use has moved enough for the engine to be near
a limit, and otherwise once a minute. That happens on threads outside the work queue.
"""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Protocol

from chandlery.contract.errors import ChandleryError
from chandlery.contract.kinds.service_status import StorageAccess, StorageBlock
from chandlery.contract.meta import utc_now
from chandlery.contract.quantities import MIB, parse_bytes
from chandlery.contract.rules import storage_blocks as rules
from chandlery.contract.rules.storage_blocks import DiskState, StorageFacts
from chandlery.controller.planes.interface import Engine, EngineId
from chandlery.controller.planes.local import storage_block
from chandlery.controller.planes.local.layout import EngineLayout
from chandlery.controller.planes.local.plane import LocalPlane
from chandlery.controller.planes.local.storage_growth import GrowthTracker
from chandlery.controller.planes.local.storage_usage import (
    StorageProfile,
    measure_archive,
    measure_member,
)

_IDLE_INTERVAL_SECONDS, _BLOCKED_INTERVAL_SECONDS, _RETRY_SECONDS = 60, 5, 1
_MIN_STEP_BYTES = 4 * MIB
# An engine with very many files gets at most a third of a core.
_PAUSE_FACTOR = 2
_EXPECTED_ERRORS = (ChandleryError, OSError)

log = logging.getLogger(__name__)


class StorageEnforcer(Protocol):
    """Makes one family's engines follow the block that `storage_block` has stored."""

    @property
    def profile(self) -> StorageProfile: ...

    def enforce(self, engine: Engine, *, end_sessions: bool) -> bool:
        """Gives tenants the access that the block leaves them. False if a member missed it."""

    def maintain(self, engine: Engine) -> None:
        """Frees what tenants cannot free themselves. It is repeated while the engine is blocked."""


@dataclass
class StorageGuard:
    """Implements `StorageLimits`."""

    plane: LocalPlane
    enforcer: StorageEnforcer
    _watches: dict[EngineId, "_Watch"] = field(default_factory=dict)

    def watch(self, engine: Engine, on_change: Callable[[], None]) -> StorageBlock | None:
        if (watch := self._watches.get(engine.id)) is None:
            watch = self._watches[engine.id] = _Watch(self.plane, self.enforcer, engine, on_change)
            self.plane.disk_activity.subscribe(engine.id, watch.on_tick)
        watch.set_engine(engine)
        return watch.report()

    def start_cleanup(self, engine: Engine) -> None:
        if watch := self._watches.get(engine.id):
            watch.start_cleanup()

    def forget(self, engine: EngineId) -> bool:
        """Stops watching an engine. True once no thread is left that could write its files."""
        self.plane.disk_activity.unsubscribe(engine)
        if (watch := self._watches.get(engine)) and not watch.stop():
            return False
        self._watches.pop(engine, None)
        return True


class _Watch:
    """Measures one engine when that is due, decides on its block and enforces it."""

    def __init__(
        self,
        plane: LocalPlane,
        enforcer: StorageEnforcer,
        engine: Engine,
        on_change: Callable[[], None],
    ) -> None:
        self._plane, self._enforcer, self._on_change = plane, enforcer, on_change
        self._layout = EngineLayout(plane, engine)
        self._block = storage_block.read_block(self._layout)
        self._used_bytes = self._block.used_bytes if self._block else 0
        self._growth = GrowthTracker()
        self._busy = threading.Lock()
        self._is_cleanup_wanted = False
        # An earlier controller may have stopped between storing a change and enforcing it.
        self._must_enforce = storage_block.was_ever_blocked(self._layout)
        self._must_end_sessions = self._access is StorageAccess.LOCKED
        self._enforced_at_bytes = self._used_bytes
        self._last_error = ""
        self._due_at = self._paused_until = self._maintain_at = 0.0
        self._moved_at_check = self._step_bytes = 0
        self._room_at_check = (True, False)

    @property
    def _access(self) -> StorageAccess | None:
        return self._block.access if self._block else None

    def set_engine(self, engine: Engine) -> None:
        before, self._layout = self._layout.engine, EngineLayout(self._plane, engine)
        if engine.configuration != before.configuration:
            self._due_at = 0

    def report(self) -> StorageBlock | None:
        details = {
            "used_bytes": self._used_bytes,
            "cleanup_steps": list(self._enforcer.profile.cleanup_steps),
        }
        return block.model_copy(update=details) if (block := self._block) else None

    def start_cleanup(self) -> None:
        self._is_cleanup_wanted = True

    def stop(self) -> bool:
        return self._busy.acquire(blocking=False)

    def on_tick(self, disk: DiskState, moved_bytes: int) -> None:
        now, configuration = time.monotonic(), self._layout.engine.configuration
        room = (disk.has_room, disk.nearly_full)
        is_due = (
            now >= self._due_at
            or moved_bytes - self._moved_at_check >= self._step_bytes
            or room != self._room_at_check
            or self._is_cleanup_wanted
        )
        is_stopped = configuration.hibernated or configuration.offline
        if not is_due or is_stopped or now < self._paused_until:
            return
        if self._busy.acquire(blocking=False):
            self._moved_at_check, self._room_at_check = moved_bytes, room
            try:
                threading.Thread(target=self._run, name="storage-guard", daemon=True).start()
            except RuntimeError:
                self._busy.release()
                raise

    def _run(self) -> None:
        interval = _BLOCKED_INTERVAL_SECONDS if self._block else _IDLE_INTERVAL_SECONDS
        self._due_at = time.monotonic() + interval
        try:
            self._check()
        except Exception as error:  # Most likely the disk has no room for the block's file.
            self._log_once("could not be checked", error)
            self._paused_until = self._due_at = time.monotonic() + _RETRY_SECONDS
        finally:
            self._busy.release()

    def _check(self) -> None:
        before, facts, now = self._block, self._measure(), utc_now()
        block = rules.decide(before, facts, now)
        if self._is_cleanup_wanted:
            self._is_cleanup_wanted = False
            if block and not rules.cleanup_problem(block, now):
                block = rules.start_cleanup(block, facts, now)
        access = block.access if block else None
        # A session can slip through while a lock takes effect.
        grown = facts.used_bytes - self._enforced_at_bytes > rules.compute_margin(0)
        if access is not self._access or (access is StorageAccess.LOCKED and grown):
            self._must_enforce = self._must_end_sessions = True
        self._store(block)
        if self._must_enforce and self._enforce():
            # What was written until the block took effect does not count against it.
            self._growth.reset()
            facts = self._measure()
            self._enforced_at_bytes = facts.used_bytes
            if block and not before:
                self._store(block.model_copy(update={"baseline_bytes": facts.used_bytes}))
        if block != before:
            self._due_at = min(self._due_at, time.monotonic() + _BLOCKED_INTERVAL_SECONDS)
            self._on_change()
        self._step_bytes = self._compute_step(facts)
        if block and time.monotonic() >= self._maintain_at:
            self._maintain_at = time.monotonic() + _BLOCKED_INTERVAL_SECONDS - 1
            with suppress(*_EXPECTED_ERRORS):  # The engine is restarting, or busy.
                self._enforcer.maintain(self._layout.engine)

    def _store(self, block: StorageBlock | None) -> None:
        if block != self._block:
            block = block and block.model_copy(update={"used_bytes": self._used_bytes})
            storage_block.write_block(self._layout, block)
            self._block = block

    def _enforce(self) -> bool:
        engine, is_done = self._layout.engine, False
        try:
            is_done = self._enforcer.enforce(engine, end_sessions=self._must_end_sessions)
        except _EXPECTED_ERRORS as error:
            self._log_once("could not be blocked or released", error)
        if is_done:
            self._must_enforce = self._must_end_sessions = False
            self._last_error = ""
        else:
            self._due_at = time.monotonic() + _RETRY_SECONDS
        return is_done

    def _log_once(self, problem: str, error: Exception) -> None:
        if str(error) != self._last_error:
            name, is_bug = self._layout.engine.id.name, not isinstance(error, _EXPECTED_ERRORS)
            log.warning("The storage of %s %s: %s", name, problem, error, exc_info=is_bug)
        self._last_error = str(error)

    def _measure(self) -> StorageFacts:
        layout, profile, started = self._layout, self._enforcer.profile, time.monotonic()
        processor_started = time.thread_time()
        booked = parse_bytes(layout.engine.configuration.storage)
        disk = self._plane.disk_activity.read_state()
        members = [measure_member(layout, ordinal, profile) for ordinal in layout.ordinals]
        self._used_bytes = max(member.count_used_bytes(booked) for member in members)
        facts = StorageFacts(self._used_bytes, max(booked, profile.minimum_bytes), disk)
        if disk.has_room:
            self._growth.reset()
        else:
            size = sum(member.count_filling_bytes() for member in members)
            size += self._measure_archive()
            growth = self._growth.add(started, size, nearly_full=disk.nearly_full)
            facts = replace(facts, growth=growth, members=len(members))
        cost = time.thread_time() - processor_started
        self._paused_until = time.monotonic() + _PAUSE_FACTOR * cost
        return facts

    def _measure_archive(self) -> int:
        archive = self._plane.archive_folder(self._layout.engine.id)
        if not archive.is_dir() or archive.stat().st_dev != self._layout.root.stat().st_dev:
            return 0
        return measure_archive(archive)

    def _compute_step(self, facts: StorageFacts) -> int:
        """Returns how far the disk's use can move before this engine may have reached a limit."""
        room = rules.compute_ceiling(self._block, facts.limit_bytes) - facts.used_bytes
        if self._access is StorageAccess.LOCKED:
            room = rules.compute_margin(0)
        if not facts.disk.has_room:
            filling_room = rules.compute_filling_room(self._block, facts)
            room = min(room, filling_room, facts.disk.free_bytes // 4)
        # Half, since another service's deletions can hide some of its writes.
        return max(room // 2, _MIN_STEP_BYTES)
