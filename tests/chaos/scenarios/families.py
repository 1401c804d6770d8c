"""The same kinds of fault for Valkey, MySQL, MariaDB and ClickHouse."""

import time
from functools import partial

import psutil

from tests.chaos.patience import require, until
from tests.chaos.scenarios import backups
from tests.chaos.scenarios.crashes import (
    alone,
    backed_up,
    delete_with_final_backup,
    mortal_controller,
    restore_to_new,
)
from tests.chaos.tiers import OTHER_FAMILIES, TIERS

_KILLS = 8
# As fast as a client can write, so that a kill meets a write that is under way.
_FAST_ROW_PAUSE = 0.001


def _primary_program(world, subject):
    ordinal = world.status(subject.service)["topology"]["primary"].rpartition("-")[2]
    return f"{subject.folder.name}.member-{ordinal}"


def _allow_asynchronous_loss(subject):
    subject.excuses += subject.tier == "valkey-ha"


def kill_server(tier, world, judge, kills=_KILLS):
    """Kills the primary again and again under writes, once during a backup."""
    [subject] = alone(world, judge, tier)
    if tier != "clickhouse":  # There each row is a part, which must be merged.
        subject.client.row_pause = _FAST_ROW_PAUSE
    for remaining in reversed(range(kills)):
        backup = None if remaining else world.request(subject, "Backup")
        time.sleep(world.random.uniform(0, 1))
        _allow_asynchronous_loss(subject)
        world.kill_program(_primary_program(world, subject))
        world.await_writes(subject)
        if backup:
            world.finish(backup)
        world.recovers(subject)
    judge.discard(subject)


def crash_controller(tier, world, judge):
    """Takes a service through its life while the controller is killed after each write."""
    alone(world, judge)
    with mortal_controller(world):
        subject = world.new(tier)
        client, password = subject.client, world.login(subject.binding)["password"]
        settings, query, shown = client.engine.setting
        world.run(subject, "UpdateParameters", parameters=settings)
        world.run(subject, "RotateCredentials")
        login = world.login(subject.binding)
        require(login["password"] != password, "The password is the old one.")
        require(client.engine.value(login, query) == shown, "The settings are the old ones.")
        world.await_writes(subject)
        backup, before = backed_up(world, subject)
        copy = restore_to_new(world, subject, backup)
    require(before <= copy.client.stored(), "The copy lacks rows from before its backup.")
    world.destroy(copy.service)
    judge.service(subject)
    delete_with_final_backup(world, judge, subject)


def _fill_backup_folder(tier, world, judge):
    alone(world, judge)
    backups.full(world, judge, tier, left_bytes=0)


def _lose_valkey_primary(world, judge):
    """The primary stays down until Sentinel has replaced it, and the controller cannot help."""
    [subject] = alone(world, judge, "valkey-ha")
    program, (port, _) = _primary_program(world, subject), subject.client.rows[-1].term
    # Without its folder a member cannot start, as on a machine that is lost.
    folder = subject.folder / program.rpartition(".")[2]
    mode = folder.stat().st_mode
    psutil.Process(controller := world.pid_of("controller")).suspend()
    try:
        _allow_asynchronous_loss(subject)
        folder.chmod(0)
        world.kill(world.pid_of(program))
        until("a replica to take over", lambda: subject.client.rows[-1].term[0] != port)
    finally:
        folder.chmod(mode)
        world.kill(controller)


def _kill_everything_during_rotations(world, judge):
    tiers = [tier for tier in ("Dev", *OTHER_FAMILIES) if not TIERS[tier].missing_programs]
    subjects = alone(world, judge, *tiers)
    rotations = [world.request(subject, "RotateCredentials") for subject in subjects]
    time.sleep(world.random.uniform(0, 1))
    world.kill(*(process.pid for process in world.processes()))
    world.stack.process.wait()
    world.start()
    for subject, rotation in zip(subjects, rotations, strict=True):
        _allow_asynchronous_loss(subject)
        world.finish(rotation)


SCENARIOS = {
    **{
        f"{tier}-{name}": partial(scenario, tier)
        for tier in OTHER_FAMILIES
        for name, scenario in (
            ("kill", kill_server),
            ("crash", crash_controller),
            ("backups-full", _fill_backup_folder),
        )
    },
    "valkey-ha-lose-primary": _lose_valkey_primary,
    "kill-every-family": _kill_everything_during_rotations,
}
