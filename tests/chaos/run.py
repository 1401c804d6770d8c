"""Plays scenarios one after another. One that breaks a promise leaves a new stack to the rest."""

import shutil
import tempfile
import time
import traceback
from dataclasses import dataclass

from tests.chaos.judge import Judge, Tally
from tests.chaos.patience import Broken, Impossible
from tests.chaos.world import new_world


@dataclass(frozen=True)
class Outcome:
    scenario: str
    tally: Tally
    kills: int
    seconds: float
    broken: str = ""
    skipped: str = ""


def play(scenarios, seed):
    waiting = list(scenarios.items())
    while waiting:
        with new_world() as world:
            judge = Judge(world)
            while waiting:
                yield (outcome := _play(judge, *waiting.pop(0), seed))
                if outcome.broken:
                    break


def _play(judge, name, scenario, seed):
    world, began, ending = judge.world, time.monotonic(), {}
    # By name, so that `--only` makes the same choices as the whole run did.
    world.random.seed(f"{seed}/{name}")
    world.kills, judge.tally = 0, Tally()
    try:
        scenario(world, judge)
        judge.everything()
    except Impossible as why:
        ending["skipped"] = str(why)
    except Exception as error:
        logs = tempfile.mkdtemp(prefix=f"chaos-{name}-")
        shutil.copytree(world.stack.home / "logs", logs, dirs_exist_ok=True)
        cause = error if isinstance(error, Broken) else traceback.format_exc()
        ending["broken"] = f"{cause} (logs: {logs})"
    return Outcome(name, judge.tally, world.kills, time.monotonic() - began, **ending)
