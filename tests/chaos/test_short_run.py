import pytest

from tests.chaos.runner import run_scenarios
from tests.chaos.scenarios import crashes, kills, sequences, watches


def short_run(env, verifier):
    kills.lose_patroni(env, verifier, tiers=["HA"], also=["web", "mirror", "valkey", "worker"])
    env.await_recovery(*env.subjects)
    crashes.rotate(env, verifier)
    watches.expire(env, verifier)
    sequences.run_sequences(env, verifier, count=1, length=3, requests=sequences.QUICK)


@pytest.mark.slow
def test_every_promise_holds_through_a_few_faults_of_each_kind():
    [outcome] = run_scenarios({"short": short_run}, seed=1)
    assert (outcome.broken, outcome.skipped) == ("", "")
    assert (outcome.totals.rows > 0, outcome.totals.lost, outcome.kills > 8) == (True, 0, True)
