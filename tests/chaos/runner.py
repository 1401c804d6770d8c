"""Runs scenarios in order. After one violates an invariant, the rest get a new stack."""

import shutil
import tempfile
import time
import traceback
from dataclasses import dataclass

from tests.chaos.environment import open_environment
from tests.chaos.small_disks import OnSmallDisk
from tests.chaos.verifier import Totals, Verifier
from tests.chaos.waiting import InvariantError, UnsupportedFaultError


@dataclass(frozen=True)
class Outcome:
    scenario: str
    totals: Totals
    kills: int
    seconds: float
    broken: str = ""
    skipped: str = ""


def run_scenarios(scenarios, seed):
    waiting = list(scenarios.items())
    while waiting:
        if isinstance(waiting[0][1], OnSmallDisk):
            yield _run_on_small_disk(*waiting.pop(0), seed)
            continue
        with open_environment() as env:
            verifier = Verifier(env)
            while waiting and not isinstance(waiting[0][1], OnSmallDisk):
                yield (outcome := _run_scenario(verifier, *waiting.pop(0), seed))
                if outcome.broken:
                    break


def _run_on_small_disk(name, scenario, seed):
    try:
        with open_environment(small=scenario) as env:
            return _run_scenario(Verifier(env), name, scenario, seed)
    except UnsupportedFaultError as reason:
        return Outcome(name, Totals(), 0, 0, skipped=str(reason))


def _run_scenario(verifier, name, scenario, seed):
    env, began, ending = verifier.env, time.monotonic(), {}
    # By name, so that `--only` makes the same choices as the whole run did.
    env.random.seed(f"{seed}/{name}")
    env.kills, verifier.totals = 0, Totals()
    try:
        scenario(env, verifier)
        verifier.check_all()
    except UnsupportedFaultError as reason:
        ending["skipped"] = str(reason)
    except Exception as error:
        logs = tempfile.mkdtemp(prefix=f"chaos-{name}-")
        shutil.copytree(env.stack.home / "logs", logs, dirs_exist_ok=True)
        cause = error if isinstance(error, InvariantError) else traceback.format_exc()
        ending["broken"] = f"{cause} (logs: {logs})"
    return Outcome(name, verifier.totals, env.kills, time.monotonic() - began, **ending)
