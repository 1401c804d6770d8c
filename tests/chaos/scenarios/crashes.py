"""The controller is killed after each of its writes in turn."""

import sys
from contextlib import contextmanager
from itertools import groupby

from chandlery.adapters.supervisor import Program, ProgramStage
from chandlery.contract.kinds import DeletedService, ServiceBackup
from tests.chaos.patience import require, until
from tests.chaos.scenarios.kills import other_cpu
from tests.chaos.tiers import OTHER_FAMILIES, TIERS
from tests.chaos.world import PROJECT
from tests.helpers import manifests

_MORTAL = "mortal-controller"


@contextmanager
def mortal_controller(world):
    supervisor, record = world.stack.supervisor, world.stack.folder / "deaths"
    record.write_text("")
    arguments = (record, world.stack.home / "controller.kubeconfig", "local")
    command = [sys.executable, "-m", "tests.chaos.mortal", *arguments]
    with world.without("controller"):
        supervisor.run(
            Program(_MORTAL, command, ProgramStage.APPLICATION, inherit_environment=True)
        )
        yield
        until("the mortal controller to stop", lambda: supervisor.stop_and_remove([_MORTAL]))
    deaths = len(record.read_text().splitlines())
    require(deaths > 1, "The controller was not killed after its writes.")
    world.kills += deaths


def _run(world, subject, type_, **parameters):
    with mortal_controller(world):
        world.run(subject, type_, **parameters)
        world.recovers(subject)


def alone(world, judge, *tiers):
    """Every life looks at every service, so those that the scenario does not need go first."""
    for subject in [each for each in world.subjects if each.tier not in tiers]:
        judge.discard(subject)
    return world.standing(*tiers)


def _shows(subject, setting, wanted):
    [(shown,)] = until(setting, lambda: subject.client.sql(f"SHOW {setting}"))
    require(shown == wanted, f"{setting} is {shown}, not {wanted}.")


def _create(world, judge):
    alone(world, judge)
    with mortal_controller(world):
        subject = world.new("HA")
    judge.discard(subject)


def _backup(world, judge):
    _run(world, *alone(world, judge, "Dev"), "Backup")


def _scale(world, judge):
    [subject] = alone(world, judge, "HA")
    at_first = world.status(subject.service)["topology"]["instances"]
    for members in (at_first + 1, at_first):
        _run(world, subject, "Scale", instances=members)
        [(fed,)] = subject.client.sql("SELECT count(*) FROM pg_stat_replication")
        require(fed == members - 1, f"{fed} replicas stream, of {members} members.")


def _resize(world, judge):
    [subject] = alone(world, judge, "HA")
    _run(world, subject, "Resize", cpu=other_cpu(world, subject), memory="1Gi")
    _shows(subject, "shared_buffers", "256MB")


def _expand_storage(world, judge):
    [subject] = alone(world, judge, "Dev")
    _run(world, subject, "ExpandStorage", size="24Gi")
    _shows(subject, "max_slot_wal_keep_size", "6GB")


def _update_parameters(world, judge):
    [subject] = alone(world, judge, "Dev")
    _run(world, subject, "UpdateParameters", parameters={"max_connections": "77"})
    _shows(subject, "max_connections", "77")


def rotate(world, judge):
    [subject] = alone(world, judge, "HA")
    before = world.login(subject.binding)["password"]
    _run(world, subject, "RotateCredentials")
    require(world.login(subject.binding)["password"] != before, "The password is the old one.")


def _move_primary(tier, type_):
    def scenario(world, judge):
        [subject] = alone(world, judge, tier)
        since = len(subject.client.rows) - 1
        subject.excuses += type_ == "Failover"
        _run(world, subject, type_)
        world.await_writes(subject)
        moves = len(list(groupby(each.term[0] for each in subject.client.rows[since:]))) - 1
        require(moves == 1, f"The primary moved {moves} times.")

    return scenario


def _minor_upgrade(world, judge):
    alone(world, judge)
    subject = world.new("Dev", engineVersion="17.9")
    _run(world, subject, "MinorUpgrade", imageName="postgresql:17.10")
    _shows(subject, "server_version", "17.10")
    judge.discard(subject)


def _major_upgrade(world, judge):
    alone(world, judge)
    subject = world.new("Dev")
    world.run(subject, "Backup")
    _run(world, subject, "MajorUpgrade", imageName="postgresql:18.6")
    _shows(subject, "server_version", "18.6")
    judge.discard(subject)


def _hibernate(world, judge):
    [subject] = alone(world, judge, "Production")
    with mortal_controller(world):
        world.run(subject, "Hibernate")
        require(not world.stack.processes(subject.uid), "It is hibernated, and still runs.")
        world.run(subject, "Resume")


def backed_up(world, subject):
    """A backup, and the rows that it must hold."""
    before = subject.client.stored()
    name = world.run(subject, "Backup")["result"]["backupName"]
    return world.admin.get(ServiceBackup.API, name, PROJECT), before


def restore_to_new(world, source, backup):
    """A new service with the backup's data, and a client that does not write."""
    tier = source.tier if source.tier in OTHER_FAMILIES else "Dev"
    copy = TIERS[tier].manifest(manifests.unique("copy"))
    version = backup["status"]["recovery"]["source"]["engineVersion"]
    target = {key: copy["spec"][key] for key in ("planRef", "placement", "connectivity")}
    restore = {
        "backupRef": {key: backup["metadata"][key] for key in ("name", "uid")},
        "target": target | {"name": copy["metadata"]["name"], "engineVersion": version},
    }
    operation = manifests.operation(source.service, "RestoreToNew", restore=restore)
    world.succeed(world.create(operation))
    return world.connect(world.find(copy), tier)


def _restore_to_new(world, judge):
    [subject] = alone(world, judge, "Dev")
    backup, before = backed_up(world, subject)
    with mortal_controller(world):
        copy = restore_to_new(world, subject, backup)
    require(before <= copy.client.stored(), "The copy lacks rows from before its backup.")
    world.destroy(copy.service)


def _restore_in_place(world, judge):
    [subject] = alone(world, judge, "HA")
    backup, before = backed_up(world, subject)
    world.await_writes(subject)
    after = subject.client.rows[-1].number
    subject.excuses += 1
    _run(
        world,
        subject,
        "RestoreInPlace",
        engineUID=world.status(subject.service)["engineDetails"]["engineUID"],
        acknowledgeDataLoss=True,
        backupID=backup["status"]["backup"]["id"],
    )
    stored = until("the rows", subject.client.stored)
    require(before <= stored and after not in stored, "Its data is not that of the backup.")


def _delete(world, judge):
    alone(world, judge)
    subject = world.new("Dev")
    judge.release(subject)
    with mortal_controller(world):
        world.destroy(subject.service)


def _snapshot_and_delete(world, judge):
    alone(world, judge)
    delete_with_final_backup(world, judge, world.new("Dev"))


def delete_with_final_backup(world, judge, subject):
    """The client writes until it is shut out, and the final backup must hold every row."""
    with mortal_controller(world):
        world.delete(subject.service, "SnapshotAndDelete")
        world.await_gone(subject.service)
    judge.forget(subject)
    backups = [e for e in world.of(subject, ServiceBackup) if e["spec"]["origin"] == "Final"]
    require(len(backups) == 1, f"It left {len(backups)} final backups.")
    copy = restore_to_new(world, subject, *backups)
    judge.rows(subject, copy.client)
    world.destroy(copy.service)


def _retain(world, judge):
    alone(world, judge)
    subject = world.new("Dev")
    with mortal_controller(world):
        world.delete(subject.service, "Retain")
        world.await_gone(subject.service)
        world.await_writes(subject)
        judge.rows(subject, subject.client)
        judge.forget(subject)
        [left] = world.of(subject, DeletedService)
        world.patch(world.tenant, left, {"spec": {"keepEngine": False}})
        world.await_gone(left)


SCENARIOS = {
    "crash-switchover": _move_primary("Production", "Switchover"),
    "crash-failover": _move_primary("Production", "Failover"),
    "crash-hibernate-resume": _hibernate,
    "crash-restore-in-place": _restore_in_place,
    "crash-scale": _scale,
    "crash-resize": _resize,
    "crash-rotate": rotate,
    "crash-backup": _backup,
    "crash-restore-to-new": _restore_to_new,
    "crash-expand-storage": _expand_storage,
    "crash-update-parameters": _update_parameters,
    "crash-create": _create,
    "crash-minor-upgrade": _minor_upgrade,
    "crash-major-upgrade": _major_upgrade,
    "crash-delete": _delete,
    "crash-snapshot-and-delete": _snapshot_and_delete,
    "crash-retain": _retain,
}
