"""When a service is blocked, locked, opened for a clean-up and released."""

from dataclasses import astuple
from datetime import UTC, datetime, timedelta

from chandlery.contract.quantities import GIB, MIB
from chandlery.contract.rules.storage_blocks import (
    DiskState,
    Growth,
    StorageFacts,
    cleanup_problem,
    decide,
    start_cleanup,
)
from chandlery.controller.planes.local.storage_growth import GrowthTracker

START = datetime(2027, 1, 1, tzinfo=UTC)
ROOMY = DiskState(100 * GIB, 900 * MIB)
BARELY_ENOUGH = DiskState(1700 * MIB, 900 * MIB)
NEARLY_FULL = DiskState(400 * MIB, 900 * MIB)


def facts(used_mib, disk=ROOMY, growth_mib=0, limit_mib=1000, earlier_mib=0, burst_mib=0):
    total_mib = growth_mib + earlier_mib if disk.nearly_full else 0
    growth = Growth(burst_mib * MIB, growth_mib * MIB, total_mib * MIB)
    return StorageFacts(used_mib * MIB, limit_mib * MIB, disk, growth)


def after(block, *steps, minutes=1):
    for step in steps:
        block = decide(block, step, (block.since if block else START) + timedelta(minutes=minutes))
    return block


def state(block):
    return block and (block.cause, block.access)


def test_a_service_is_blocked_above_its_limit_and_released_well_below_it():
    assert after(None, facts(1000)) is None
    block = after(None, facts(1001))
    assert state(after(block, facts(951))) == ("StorageExceeded", "ReadOnly")
    assert after(block, facts(950)) is None
    assert after(block, facts(1001, limit_mib=2000)) is None


def test_a_block_lasts_some_seconds_even_if_its_cause_goes_at_once():
    block = after(None, facts(1001))
    assert decide(block, facts(10), block.since + timedelta(seconds=2)) == block


def test_a_blocked_service_that_keeps_growing_is_locked_until_it_shrinks_again():
    block = after(None, facts(1010))
    assert after(block, facts(1040)).access == "ReadOnly"
    locked = after(block, facts(1050))
    assert after(locked, facts(1040), minutes=10_000).access == "Locked"
    assert after(locked, facts(1010)).access == "ReadOnly"


def test_a_clean_up_has_room_for_a_second_copy_but_the_service_cannot_keep_it():
    locked = after(None, facts(1010), facts(1050))
    cleaning = start_cleanup(locked, facts(1050), locked.since)
    assert after(cleaning, facts(2000)).access == "Cleanup"
    assert after(cleaning, facts(2100)).access == "Locked"
    assert after(cleaning, facts(2000), minutes=361).access == "Locked"
    assert after(cleaning, facts(1000), minutes=361).access == "ReadOnly"


def test_clean_ups_cannot_be_used_to_grow_without_end():
    used, block = 1050, after(None, facts(1010), facts(1050))
    now = block.since
    for _ in range(24 * 60):
        now += timedelta(minutes=1)
        if not cleanup_problem(block, now):
            block = start_cleanup(block, facts(used), now)
            used = block.cleanup_bytes // MIB + 1
            block = decide(block, facts(used), now)
    assert (block.cleanups, block.access) == (7, "Locked")
    assert used < 2300
    assert cleanup_problem(block, now).reason == "CleanupTooSoon"


def test_only_a_service_that_takes_much_of_a_nearly_full_disk_is_blocked():
    assert after(None, facts(500, ROOMY, growth_mib=400)) is None
    assert after(None, facts(900, NEARLY_FULL, growth_mib=20)) is None
    block = after(None, facts(500, NEARLY_FULL, growth_mib=100))
    assert state(block) == ("FillingDisk", "ReadOnly")
    assert after(block, facts(500, NEARLY_FULL, growth_mib=50)).access == "Locked"


def test_a_block_for_the_disk_ends_with_room_or_when_the_service_gives_back_what_it_took():
    block = after(None, facts(500, NEARLY_FULL, growth_mib=100))
    assert after(block, facts(500, BARELY_ENOUGH))
    assert after(block, facts(450, NEARLY_FULL, limit_mib=9000))
    assert after(block, facts(400, NEARLY_FULL)) is None
    assert after(block, facts(500, ROOMY)) is None


def test_filling_the_disk_slowly_is_blocked_too():
    assert after(None, facts(500, NEARLY_FULL, growth_mib=10, earlier_mib=280)) is None
    block = after(None, facts(500, NEARLY_FULL, growth_mib=10, earlier_mib=290))
    assert state(block) == ("FillingDisk", "ReadOnly")


def test_before_the_disk_is_nearly_full_only_a_burst_that_would_fill_it_is_blocked():
    assert after(None, facts(900, BARELY_ENOUGH, growth_mib=850, burst_mib=400)) is None
    assert after(None, facts(900, ROOMY, growth_mib=850, burst_mib=850)) is None
    block = after(None, facts(900, BARELY_ENOUGH, growth_mib=850, burst_mib=850))
    assert state(block) == ("FillingDisk", "ReadOnly")


def test_growth_counts_from_the_lowest_size():
    tracker = GrowthTracker()
    sizes = {0: 50, 5: 500, 10: 100, 12: 150, 611: 160, 2000: 170}
    growth = [astuple(tracker.add(at, size, nearly_full=at > 0)) for at, size in sizes.items()]
    assert growth == [(0, 0, 0), (0, 450, 0), (0, 50, 0), (50, 100, 50), (0, 10, 60), (0, 0, 70)]
    tracker.reset()
    assert tracker.add(2001, 900, nearly_full=True) == Growth()
