"""The same kinds of fault for Valkey, MySQL, MariaDB and ClickHouse."""

import time
from functools import partial

import psutil

from tests.chaos.scenarios import backups
from tests.chaos.scenarios.crashes import (
    crashing_controller,
    delete_with_final_backup,
    keep_only,
    restore_to_new,
    take_backup,
)
from tests.chaos.tiers import OTHER_FAMILIES, TIERS
from tests.chaos.waiting import require, wait_for

_KILLS = 8
# As fast as a client can write, so that a kill meets a write that is under way.
_FAST_ROW_PAUSE = 0.001


def _primary_program(env, subject):
    ordinal = env.status(subject.service)["topology"]["primary"].rpartition("-")[2]
    return f"{subject.folder.name}.member-{ordinal}"


def _allow_asynchronous_loss(subject):
    subject.allowed_losses += subject.tier == "valkey-ha"


def kill_server(tier, env, verifier, kills=_KILLS):
    """Kills the primary again and again under writes, once during a backup."""
    [subject] = keep_only(env, verifier, tier)
    if tier != "clickhouse":  # There each row is a part, which must be merged.
        subject.client.row_pause = _FAST_ROW_PAUSE
    for remaining in reversed(range(kills)):
        backup = None if remaining else env.request(subject, "Backup")
        time.sleep(env.random.uniform(0, 1))
        _allow_asynchronous_loss(subject)
        env.kill_program(_primary_program(env, subject))
        env.await_writes(subject)
        if backup:
            env.finish(backup)
        env.await_recovery(subject)
    verifier.discard(subject)


def crash_controller(tier, env, verifier):
    """Takes a service through its lifecycle while the controller is killed after each write."""
    keep_only(env, verifier)
    with crashing_controller(env):
        subject = env.create_service(tier)
        client, password = subject.client, env.login(subject.binding)["password"]
        settings, query, expected = client.engine.setting
        env.run(subject, "UpdateParameters", parameters=settings)
        env.run(subject, "RotateCredentials")
        login = env.login(subject.binding)
        require(login["password"] != password, "The password is the old one.")
        require(client.engine.value(login, query) == expected, "The settings are the old ones.")
        env.await_writes(subject)
        backup, before = take_backup(env, subject)
        copy = restore_to_new(env, subject, backup)
    require(before <= copy.client.stored_rows(), "The copy lacks rows from before its backup.")
    env.destroy(copy.service)
    verifier.check_service(subject)
    delete_with_final_backup(env, verifier, subject)


def _fill_backup_folder(tier, env, verifier):
    keep_only(env, verifier)
    backups.full(env, verifier, tier, left_bytes=0)


def _lose_valkey_primary(env, verifier):
    """The primary stays down until Sentinel has replaced it, and the controller cannot help."""
    [subject] = keep_only(env, verifier, "valkey-ha")
    program, (port, _) = _primary_program(env, subject), subject.client.rows[-1].term
    # Without its folder a member cannot start, as on a machine that is lost.
    folder = subject.folder / program.rpartition(".")[2]
    mode = folder.stat().st_mode
    psutil.Process(controller := env.pid_of("controller")).suspend()
    try:
        _allow_asynchronous_loss(subject)
        folder.chmod(0)
        env.kill(env.pid_of(program))
        wait_for("a replica to take over", lambda: subject.client.rows[-1].term[0] != port)
    finally:
        folder.chmod(mode)
        env.kill(controller)


def _kill_everything_during_rotations(env, verifier):
    tiers = [tier for tier in ("Dev", *OTHER_FAMILIES) if not TIERS[tier].missing_programs]
    subjects = keep_only(env, verifier, *tiers)
    rotations = [env.request(subject, "RotateCredentials") for subject in subjects]
    time.sleep(env.random.uniform(0, 1))
    env.kill(*(process.pid for process in env.processes()))
    env.stack.process.wait()
    env.start()
    for subject, rotation in zip(subjects, rotations, strict=True):
        _allow_asynchronous_loss(subject)
        env.finish(rotation)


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
