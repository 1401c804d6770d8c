"""A service is deleted and recreated under the same name, and the mirror misses both events."""

from tests.chaos.scenarios.watches import PLURALS, await_mirror, relayed
from tests.chaos.waiting import require, wait_for
from tests.helpers import manifests


def recreate(env, verifier):
    old = env.create_service("Dev", "twice")
    backup = env.run(old, "Backup")["result"]["backupName"]
    waiting = env.request(old, "MajorUpgrade", imageName="postgresql:18.6")
    env.await_phase(waiting, "AwaitingApproval")
    verifier.release(old)
    with relayed(env, "mirror") as relay:
        await_mirror(env)
        with relay.discarding_events():
            env.request(old, "Backup")
            env.destroy(old.service)
            new = env.connect(env.create(manifests.service("twice")), "Dev")
            relay.expire(PLURALS)
        relay.drop(cleanly=True)
        late = env.finish(env.request(old, "Hibernate"))
        await_mirror(env)
    require(late["reason"] == "ServiceIdentityChanged", f"A request for the old one: {late}")
    require("startedAt" not in env.await_phase(waiting, "Rejected"), "The old one's request ran.")
    require(
        new.client.sql("SELECT to_regclass('numbered')") == [(None,)],
        "The new service has old rows.",
    )
    wait_for("the old binding to let go", lambda: env.login(old.binding) is None)
    [folder] = env.stack.files_of(old.service, "backups")
    require((folder / backup).is_dir(), "The old one's backup is gone.")
    verifier.discard(env.start_writing(new.service, "Dev"))
