"""Requests, decisions, withdrawals and a kill of the controller, in Hypothesis' order."""

import time
from contextlib import suppress

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from chandlery.adapters.kube.errors import ForbiddenError
from tests.chaos.checks import FINAL
from tests.chaos.patience import Broken, until
from tests.helpers.manifests import APPROVED, CANCEL, REJECTED


def _request(type_, **choices):
    parameters = {key: st.sampled_from(values) for key, values in choices.items()}
    return st.tuples(st.just(type_), st.fixed_dictionaries(parameters))


QUICK = (
    _request("Resize", cpu=["1", "1750m", "3"]),
    _request("UpdateParameters", parameters=[{"work_mem": "8MB"}, {"work_mem": "1kB"}]),
    _request("RotateCredentials"),
)
_EVERY = (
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
_ANSWERS = st.sampled_from(
    [(APPROVED,), (APPROVED,), (APPROVED, CANCEL), (CANCEL, APPROVED), (REJECTED,), (APPROVED,)]
)


@st.composite
def _sequences(draw, requests, length):
    """Each request is mentioned once to make it, and once for each of its answers."""
    asked = draw(st.lists(st.one_of(requests), min_size=length, max_size=length))
    acts = [[request, *draw(_ANSWERS)] for request in asked]
    mentions = [index for index, own in enumerate(acts) for _ in own]
    steps = []
    for index in draw(st.permutations([*mentions, None])):
        pause = draw(st.sampled_from([0, 0.1, 0.5]))
        steps.append((index, "kill" if index is None else acts[index].pop(0), pause))
    return steps


def _draw(world, count, strategy):
    """They are played afterwards: a live stack gives Hypothesis nothing to replay or shrink."""
    drawn = []

    @seed(world.random.getrandbits(32))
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
    # Its first are the simplest.
    return world.random.sample(drawn[1:], count)


def _play(world, subject, steps):
    made = {}
    for index, act, pause in steps:
        time.sleep(pause)
        if index is None:
            world.kill_program("controller")
        elif index not in made:
            made[index] = world.request(subject, act[0], **act[1])
            subject.excuses += act[0] == "Failover"
        else:
            with suppress(ForbiddenError):  # It came too late.
                world.mark(world.tenant if act == CANCEL else world.provider, made[index], act)
    for each in made.values():
        world.reaches(each, *FINAL)
    if until("the service", lambda: world.status(subject.service))["effectiveConfiguration"].get(
        "hibernated"
    ):
        world.run(subject, "Resume")


def play(world, judge, count=4, length=6, requests=_EVERY):
    [subject] = world.standing("HA")
    for steps in _draw(world, count, _sequences(requests, length)):
        try:
            _play(world, subject, steps)
            judge.everything()
        except Broken as error:
            raise Broken(f"{error} After {steps}") from error
