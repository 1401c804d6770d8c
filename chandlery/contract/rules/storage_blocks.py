"""Decides when a service is stopped from writing, and when it may write again.

A blocked service is first read-only. A tenant can get around that in most engines, so a service
that goes on growing is locked. A clean-up lets tenants in again, with room to rewrite their tables.
"""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from chandlery.contract.errors import Problem
from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.service_status import StorageAccess, StorageBlock
from chandlery.contract.quantities import MIB, format_bytes
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.schedules import format_time

CAUSES = (Reason.STORAGE_EXCEEDED, Reason.FILLING_DISK)
RELEASE_PERCENT = 95
CLEANUP_DURATION = timedelta(hours=6)
# A query that spills again and again must not switch the block on and off every moment.
_MIN_DURATION = timedelta(seconds=10)
_MIN_MARGIN_BYTES, _MARGIN_PERCENT = 32 * MIB, 2
_MIN_FILLING_BYTES = 16 * MIB
# Each clean-up lets a tenant write a little more, so later ones are spaced further apart.
_CLEANUPS_WITHOUT_WAIT = 3
_FIRST_CLEANUP_WAIT, _MAX_CLEANUP_WAIT = timedelta(hours=1), timedelta(days=1)


@dataclass(frozen=True)
class DiskState:
    free_bytes: int
    nearly_full_bytes: int
    """The free space below which it is nearly full."""

    @property
    def has_room(self) -> bool:
        """Whether it is far enough from nearly full that growth is ignored, and a block ends."""
        return self.free_bytes >= 2 * self.nearly_full_bytes

    @property
    def nearly_full(self) -> bool:
        return self.free_bytes < self.nearly_full_bytes


@dataclass(frozen=True)
class Growth:
    """What a whole service has added to a disk that has no room."""

    burst_bytes: int = 0
    """In the last seconds."""
    recent_bytes: int = 0
    """In the last minutes."""
    total_bytes: int = 0
    """Since the disk became nearly full."""


@dataclass(frozen=True)
class StorageFacts:
    used_bytes: int
    """Of the largest member."""
    limit_bytes: int
    disk: DiskState
    growth: Growth = field(default_factory=Growth)
    members: int = 1


def compute_filling_room(block: StorageBlock | None, facts: StorageFacts) -> int:
    """Returns how much more a service may add before it counts as filling a disk without room."""
    disk, growth = facts.disk, facts.growth
    quick = max(disk.free_bytes // 4, _MIN_FILLING_BYTES)
    if block and block.access is not StorageAccess.CLEANUP:
        # Its writes are refused, so it has little reason to grow.
        room = quick // 2 - growth.recent_bytes
    elif disk.nearly_full:
        room = quick - growth.recent_bytes
    else:  # At this pace the disk would be full before a later block took effect.
        room = disk.free_bytes // 2 - growth.burst_bytes
    return min(room, max(disk.nearly_full_bytes // 3, _MIN_FILLING_BYTES) - growth.total_bytes)


def compute_margin(limit_bytes: int) -> int:
    """Returns how much a blocked service may still grow: deleting rows takes some room too."""
    return max(limit_bytes * _MARGIN_PERCENT // 100, _MIN_MARGIN_BYTES)


def compute_ceiling(block: StorageBlock | None, limit_bytes: int) -> int:
    """Returns the size above which the service is blocked, or a blocked one is locked."""
    if block is None:
        return limit_bytes
    if block.access is StorageAccess.CLEANUP and block.cleanup_bytes is not None:
        return block.cleanup_bytes
    return block.baseline_bytes + compute_margin(limit_bytes)


def decide(block: StorageBlock | None, facts: StorageFacts, now: datetime) -> StorageBlock | None:
    """Returns the block that the service should have now, given the one that it has."""
    used, disk = facts.used_bytes, facts.disk
    was_over = block is not None and block.cause == Reason.STORAGE_EXCEEDED
    over = 100 * used > facts.limit_bytes * (RELEASE_PERCENT if was_over else 100)
    filling = not disk.has_room and compute_filling_room(block, facts) <= 0
    before_filling = block.before_filling_bytes if block and not disk.has_room else None
    if filling and before_filling is None:
        grown = max(facts.growth.recent_bytes, facts.growth.total_bytes)
        before_filling = max(used - grown // facts.members, 0)
    keeps_disk = filling or (before_filling is not None and used > before_filling)
    cause = Reason.STORAGE_EXCEEDED if over else Reason.FILLING_DISK if keeps_disk else None
    if block is None:
        if cause is None:
            return None
        block = StorageBlock(
            cause=cause, access=StorageAccess.READ_ONLY, since=now, baseline_bytes=used
        )
        access = block.access
    elif cause is None and now - block.since >= _MIN_DURATION:
        return None
    else:
        access = _decide_access(block, facts, filling, now)
    return block.model_copy(
        update={
            "cause": cause or block.cause,
            "access": access,
            "since": block.since if access is block.access else now,
            "before_filling_bytes": before_filling,
        }
    )


def _decide_access(
    block: StorageBlock, facts: StorageFacts, filling: bool, now: datetime
) -> StorageAccess:
    if filling or facts.used_bytes > compute_ceiling(block, facts.limit_bytes):
        return StorageAccess.LOCKED
    within_margin = facts.used_bytes <= block.baseline_bytes + compute_margin(facts.limit_bytes)
    if block.access is StorageAccess.CLEANUP and now - block.since >= CLEANUP_DURATION:
        return StorageAccess.READ_ONLY if within_margin else StorageAccess.LOCKED
    if block.access is StorageAccess.LOCKED:
        # What grew were temporary files, which went with their sessions.
        is_back = facts.used_bytes <= block.baseline_bytes + MIB
        if is_back and not facts.disk.nearly_full and now - block.since >= _MIN_DURATION:
            return StorageAccess.READ_ONLY
    return block.access


def cleanup_problem(block: StorageBlock | None, now: datetime) -> Problem | None:
    """Returns why no clean-up can start now."""
    if block is None:
        return Problem(Reason.NO_CHANGE, "The service is not blocked, so it needs no clean-up.")
    if block.access is StorageAccess.CLEANUP:
        return Problem(Reason.NO_CHANGE, "A clean-up is already under way.")
    if block.next_cleanup_at and now < block.next_cleanup_at:
        message = (
            f"The service is still blocked after {block.cleanups} clean-ups."
            f" The next can start on {format_time(block.next_cleanup_at)}."
            " Expanding its storage needs no wait."
        )
        return Problem(Reason.CLEANUP_TOO_SOON, message)
    return None


def start_cleanup(block: StorageBlock, facts: StorageFacts, now: datetime) -> StorageBlock:
    """Lets tenants in, with room for a second copy of all that the service may hold."""
    cleanups, limit = block.cleanups + 1, facts.limit_bytes
    doublings = min(cleanups - _CLEANUPS_WITHOUT_WAIT, 10)
    wait = min(_FIRST_CLEANUP_WAIT * 2**doublings, _MAX_CLEANUP_WAIT) if doublings >= 0 else None
    held = min(facts.used_bytes, block.baseline_bytes)
    room = max(facts.used_bytes, held + min(held, limit)) + compute_margin(limit)
    return block.model_copy(
        update={
            "access": StorageAccess.CLEANUP,
            "since": now,
            "cleanup_bytes": room,
            "cleanups": cleanups,
            "next_cleanup_at": now + wait if wait else None,
        }
    )


def get_storage_block(service: ManagedService) -> StorageBlock | None:
    return None if service.deleting or service.hibernated else service.status.storage_block


def describe_block(block: StorageBlock, booked_bytes: int) -> str:
    """Says why the service is blocked, what that means, and what ends it."""
    usage = f"{format_bytes(block.used_bytes)} of its {format_bytes(booked_bytes)} of storage"
    if block.cause == Reason.STORAGE_EXCEEDED:
        cause = f"The service has run out of storage: it uses {usage}."
        target = format_bytes(booked_bytes * RELEASE_PERCENT // 100)
        remedy = f"Expand its storage, or remove data until it uses less than {target}."
    else:
        cause = f"The service was filling the server's disk, which is nearly full. It uses {usage}."
        remedy = "Remove what it has just added, or ask a provider to make room on the disk."
    if block.access is StorageAccess.READ_ONLY:
        return f"{cause} Writes are refused, and reads go on. {remedy}"
    if block.access is StorageAccess.LOCKED:
        effect = "It went on growing, so its logins are refused until someone starts a clean-up."
        return f"{cause} {effect} {remedy}"
    until = format_time(block.since + CLEANUP_DURATION)
    return f"{cause} It is open for a clean-up until {until}. {remedy}"
