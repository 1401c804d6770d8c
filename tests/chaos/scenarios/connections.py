"""A tenant uses up every connection. The state must say so, and operations must still work."""

from functools import partial

from chandlery.contract.kinds import ServiceBackup
from tests.chaos.environment import PROJECT
from tests.chaos.scenarios.crashes import keep_only, restore_to_new
from tests.chaos.tiers import OTHER_FAMILIES
from tests.chaos.waiting import require, wait_for

# A limit that a client reaches quickly, where the family has such a setting.
_LOW_LIMITS = {
    "Dev": {"max_connections": "25"},
    "HA": {"max_connections": "25"},
    "valkey": {"maxclients": "50"},
    "valkey-ha": {"maxclients": "50"},
    "mysql": {"max_connections": "20"},
    "mariadb": {"max_connections": "20"},
}


def _reports_connection_limit(env, subject):
    status = env.status(subject.service)
    require(
        status["phase"] != "Failed", f"The service is reported as Failed: {status['conditions']}"
    )
    return "at its connection limit" in str(status["conditions"])


def full_pool(tier, env, verifier):
    keep_only(env, verifier)
    subject = env.create_service(tier)
    if tier in _LOW_LIMITS:
        env.run(subject, "UpdateParameters", parameters=_LOW_LIMITS[tier])
        env.await_writes(subject)
    before, password = subject.client.stored_rows(), env.login(subject.binding)["password"]
    with subject.client.using_every_connection() as opened:
        require(opened, "The engine took no connection.")
        wait_for("the state to name the limit", lambda: _reports_connection_limit(env, subject))
        name = env.run(subject, "Backup")["result"]["backupName"]
        env.run(subject, "RotateCredentials")
    login, engine = env.login(subject.binding), subject.client.engine
    require(login["password"] != password, "The password is the old one.")
    wait_for("the new password to log in", lambda: subject.client.sql(engine.ping))
    wait_for("the state to clear", lambda: not _reports_connection_limit(env, subject))
    copy = restore_to_new(env, subject, env.admin.get(ServiceBackup.API, name, PROJECT))
    require(before <= copy.client.stored_rows(), "The copy lacks rows from before its backup.")
    env.destroy(copy.service)
    verifier.discard(subject)


SCENARIOS = {
    "full-pool": partial(full_pool, "Dev"),
    "full-pool-ha": partial(full_pool, "HA"),
    **{f"{tier}-full-pool": partial(full_pool, tier) for tier in OTHER_FAMILIES},
}
