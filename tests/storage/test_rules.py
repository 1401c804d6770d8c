"""When a service is blocked, locked, opened for a clean-up and released."""

from datetime import UTC, datetime, timedelta

from chandlery.contract.quantities import GIB, MIB
from chandlery.contract.rules.storage_blocks import (
    DiskState,
    GrowthSample,
    StorageFacts,
    cleanup_problem,
    compute_growth,
    decide,
    start_cleanup,
)

START = datetime(2027, 1, 1, tzinfo=UTC)
ROOMY = DiskState(100 * GIB, 90 * GIB, has_room=True)
BARELY_ENOUGH = DiskState(420 * MIB, 10 * MIB, has_room=False)
NEARLY_FULL = DiskState(400 * MIB, 0, has_room=False)


def facts(used_mib, disk=ROOMY, growth_mib=0, limit_mib=1000):
    return StorageFacts(used_mib * MIB, limit_mib * MIB, disk, growth_mib * MIB)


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
    assert after(block, facts(500, NEARLY_FULL, growth_mib=100)).access == "Locked"


def test_a_block_for_the_disk_ends_with_room_or_when_the_service_gives_back_what_it_took():
    block = after(None, facts(500, NEARLY_FULL, growth_mib=100))
    assert after(block, facts(500, BARELY_ENOUGH))
    assert after(block, facts(450, NEARLY_FULL, limit_mib=9000))
    assert after(block, facts(400, NEARLY_FULL)) is None
    assert after(block, facts(500, ROOMY)) is None


def test_the_wal_of_a_service_that_writes_a_little_is_no_growth():
    def growth(segments_a_minute):
        samples = [GrowthSample(60 * n, GIB, n * segments_a_minute * 16 * MIB) for n in range(11)]
        return compute_growth(samples, members=1, idle_log_bytes=16 * MIB)

    assert growth(1) == 0
    assert growth(10) > GIB


def test_growth_counts_every_member_and_starts_from_the_lowest_point():
    samples = [GrowthSample(n, size * MIB, None) for n, size in enumerate((500, 100, 150))]
    assert compute_growth(samples, members=3, idle_log_bytes=0) == 150 * MIB
