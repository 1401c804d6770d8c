"""Runs requests, decisions, cancellations and a controller kill in an order Hypothesis picks."""

import time
from contextlib import suppress

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from chandlery.adapters.kube.errors import ForbiddenError
from tests.chaos.checks import FINAL_PHASES
from tests.chaos.waiting import InvariantError, wait_for
from tests.helpers.manifests import APPROVED, CANCEL, REJECTED


def _request(type_, **choices):
    parameters = {key: st.sampled_from(values) for key, values in choices.items()}
    return st.tuples(st.just(type_), st.fixed_dictionaries(parameters))


QUICK = (
    _request("Resize", cpu=["1", "1750m", "3"]),
    _request("UpdateParameters", parameters=[{"work_mem": "8MB"}, {"work_mem": "1kB"}]),
    _request("RotateCredentials"),
)
_ALL_REQUESTS = (
    *QUICK,
    _request("Switchover"),
    _request("Scale", instances=[4, 3, 9]),
    _request("Backup"),
    _request("Resize", memory=["2Gi", "3Gi"]),
    _request("ExpandStorage", size=["25Gi", "30Gi"]),
    _request("Failover"),
    _request("Hibernate"),
    _request("Resume"),
)
_DECISIONS = st.sampled_from(
    [(APPROVED,), (APPROVED,), (APPROVED, CANCEL), (CANCEL, APPROVED), (REJECTED,), (APPROVED,)]
)


@st.composite
def _sequences(draw, requests, length):
    """Draws shuffled steps: one to create each request, and one for each of its decisions."""
    chosen = draw(st.lists(st.one_of(requests), min_size=length, max_size=length))
    actions = [[request, *draw(_DECISIONS)] for request in chosen]
    mentions = [index for index, group in enumerate(actions) for _ in group]
    steps = []
    for index in draw(st.permutations([*mentions, None])):
        pause = draw(st.sampled_from([0, 0.1, 0.5]))
        steps.append((index, "kill" if index is None else actions[index].pop(0), pause))
    return steps


def _draw(env, count, strategy):
    """Draws examples to run later, since Hypothesis cannot replay or shrink on a live stack."""
    drawn = []

    @seed(env.random.getrandbits(32))
    @settings(
        max_examples=count + 20,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(strategy)
    def collect(steps):
        drawn.append(steps)

    collect()
    # Hypothesis generates its simplest examples first.
    return env.random.sample(drawn[1:], count)


def _run_steps(env, subject, steps):
    operations = {}
    for index, action, pause in steps:
        time.sleep(pause)
        if index is None:
            env.kill_program("controller")
        elif index not in operations:
            operations[index] = env.request(subject, action[0], **action[1])
            subject.allowed_losses += action[0] == "Failover"
        else:
            with suppress(ForbiddenError):  # It came too late.
                env.annotate(
                    env.tenant if action == CANCEL else env.provider, operations[index], action
                )
    for operation in operations.values():
        env.await_phase(operation, *FINAL_PHASES)
    if wait_for("the service", lambda: env.status(subject.service))["effectiveConfiguration"].get(
        "hibernated"
    ):
        env.run(subject, "Resume")


def run_sequences(env, verifier, count=4, length=6, requests=_ALL_REQUESTS):
    [subject] = env.shared_services("HA")
    for steps in _draw(env, count, _sequences(requests, length)):
        try:
            _run_steps(env, subject, steps)
            verifier.check_all()
        except InvariantError as error:
            raise InvariantError(f"{error} After {steps}") from error
