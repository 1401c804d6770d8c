"""A tenant uses up every connection. The state must say so, and operations must still work."""

from functools import partial

from chandlery.contract.kinds import ServiceBackup
from tests.chaos.patience import require, until
from tests.chaos.scenarios.crashes import alone, restore_to_new
from tests.chaos.tiers import OTHER_FAMILIES
from tests.chaos.world import PROJECT

# A limit that a client reaches quickly, where the family has such a setting.
_LOW_LIMITS = {
    "Dev": {"max_connections": "25"},
    "HA": {"max_connections": "25"},
    "valkey": {"maxclients": "50"},
    "valkey-ha": {"maxclients": "50"},
    "mysql": {"max_connections": "20"},
    "mariadb": {"max_connections": "20"},
}


def _says_that_it_is_at_its_limit(world, subject):
    status = world.status(subject.service)
    require(status["phase"] != "Failed", f"It is called Failed: {status['conditions']}")
    return "at its connection limit" in str(status["conditions"])


def full_pool(tier, world, judge):
    alone(world, judge)
    subject = world.new(tier)
    if tier in _LOW_LIMITS:
        world.run(subject, "UpdateParameters", parameters=_LOW_LIMITS[tier])
        world.await_writes(subject)
    before, password = subject.client.stored(), world.login(subject.binding)["password"]
    with subject.client.using_every_connection() as opened:
        require(opened, "The engine took no connection.")
        until("the state to name the limit", lambda: _says_that_it_is_at_its_limit(world, subject))
        name = world.run(subject, "Backup")["result"]["backupName"]
        world.run(subject, "RotateCredentials")
    login, engine = world.login(subject.binding), subject.client.engine
    require(login["password"] != password, "The password is the old one.")
    until("the new password to log in", lambda: subject.client.sql(engine.ping))
    until("the state to clear", lambda: not _says_that_it_is_at_its_limit(world, subject))
    copy = restore_to_new(world, subject, world.admin.get(ServiceBackup.API, name, PROJECT))
    require(before <= copy.client.stored(), "The copy lacks rows from before its backup.")
    world.destroy(copy.service)
    judge.discard(subject)


SCENARIOS = {
    "full-pool": partial(full_pool, "Dev"),
    "full-pool-ha": partial(full_pool, "HA"),
    **{f"{tier}-full-pool": partial(full_pool, tier) for tier in OTHER_FAMILIES},
}
