import pytest

from tests.chaos.run import play
from tests.chaos.scenarios import crashes, kills, sequences, watches


def short_run(world, judge):
    kills.lose_patroni(world, judge, tiers=["HA"], also=["web", "mirror", "valkey", "worker"])
    world.recovers(*world.subjects)
    crashes.rotate(world, judge)
    watches.expire(world, judge)
    sequences.play(world, judge, count=1, length=3, requests=sequences.QUICK)


@pytest.mark.slow
def test_every_promise_holds_through_a_few_faults_of_each_kind():
    [outcome] = play({"short": short_run}, seed=1)
    assert (outcome.broken, outcome.skipped) == ("", "")
    assert (outcome.tally.rows > 0, outcome.tally.lost, outcome.kills > 8) == (True, 0, True)
