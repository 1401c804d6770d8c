"""A service is deleted and made again under its name, and the mirror sees neither happen."""

from tests.chaos.patience import require, until
from tests.chaos.scenarios.watches import PLURALS, await_mirror, relayed
from tests.helpers import manifests


def recreate(world, judge):
    old = world.new("Dev", "twice")
    backup = world.run(old, "Backup")["result"]["backupName"]
    waiting = world.request(old, "MajorUpgrade", imageName="postgresql:18.6")
    world.reaches(waiting, "AwaitingApproval")
    judge.release(old)
    with relayed(world, "mirror") as relay:
        await_mirror(world)
        with relay.blind():
            world.request(old, "Backup")
            world.destroy(old.service)
            new = world.connect(world.create(manifests.service("twice")), "Dev")
            relay.expire(PLURALS)
        relay.drop(cleanly=True)
        late = world.finish(world.request(old, "Hibernate"))
        await_mirror(world)
    require(late["reason"] == "ServiceIdentityChanged", f"A request for the old one: {late}")
    require("startedAt" not in world.reaches(waiting, "Rejected"), "The old one's request ran.")
    require(new.client.sql("SELECT to_regclass('numbered')") == [(None,)], "It has the old rows.")
    until("the old binding to let go", lambda: world.login(old.binding) is None)
    [kept] = world.stack.files_of(old.service, "backups")
    require((kept / backup).is_dir(), "The old one's backup is gone.")
    judge.discard(world.write_to(new.service, "Dev"))
