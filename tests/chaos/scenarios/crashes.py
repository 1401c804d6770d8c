"""The controller is killed after each of its writes in turn."""

import sys
from contextlib import contextmanager
from itertools import groupby

from chandlery.adapters.supervisor import Program, ProgramStage
from chandlery.contract.kinds import DeletedService, ServiceBackup
from tests.chaos.environment import PROJECT
from tests.chaos.scenarios.kills import other_cpu
from tests.chaos.tiers import OTHER_FAMILIES, TIERS
from tests.chaos.waiting import require, wait_for
from tests.helpers import manifests

_PROGRAM = "crashing-controller"


@contextmanager
def crashing_controller(env):
    supervisor, record = env.stack.supervisor, env.stack.folder / "deaths"
    record.write_text("")
    arguments = (record, env.stack.home / "controller.kubeconfig", "local")
    command = [sys.executable, "-m", "tests.chaos.crashing_controller", *arguments]
    with env.stopped("controller"):
        supervisor.run(
            Program(_PROGRAM, command, ProgramStage.APPLICATION, inherit_environment=True)
        )
        yield
        wait_for("the crashing controller to stop", lambda: supervisor.stop_and_remove([_PROGRAM]))
    deaths = len(record.read_text().splitlines())
    require(deaths > 1, "The controller was not killed after its writes.")
    env.kills += deaths


def _run(env, subject, type_, **parameters):
    with crashing_controller(env):
        env.run(subject, type_, **parameters)
        env.await_recovery(subject)


def keep_only(env, verifier, *tiers):
    """Deletes the services of other tiers, since every restart reconciles every service."""
    for subject in [other for other in env.subjects if other.tier not in tiers]:
        verifier.discard(subject)
    return env.shared_services(*tiers)


def _require_setting(subject, setting, expected):
    [(actual,)] = wait_for(setting, lambda: subject.client.sql(f"SHOW {setting}"))
    require(actual == expected, f"{setting} is {actual}, not {expected}.")


def _create(env, verifier):
    keep_only(env, verifier)
    with crashing_controller(env):
        subject = env.create_service("HA")
    verifier.discard(subject)


def _backup(env, verifier):
    _run(env, *keep_only(env, verifier, "Dev"), "Backup")


def _scale(env, verifier):
    [subject] = keep_only(env, verifier, "HA")
    initial = env.status(subject.service)["topology"]["instances"]
    for members in (initial + 1, initial):
        _run(env, subject, "Scale", instances=members)
        [(streaming,)] = subject.client.sql("SELECT count(*) FROM pg_stat_replication")
        require(streaming == members - 1, f"{streaming} replicas stream, of {members} members.")


def _resize(env, verifier):
    [subject] = keep_only(env, verifier, "HA")
    _run(env, subject, "Resize", cpu=other_cpu(env, subject), memory="1Gi")
    _require_setting(subject, "shared_buffers", "256MB")


def _expand_storage(env, verifier):
    [subject] = keep_only(env, verifier, "Dev")
    _run(env, subject, "ExpandStorage", size="24Gi")
    _require_setting(subject, "max_slot_wal_keep_size", "6GB")


def _update_parameters(env, verifier):
    [subject] = keep_only(env, verifier, "Dev")
    _run(env, subject, "UpdateParameters", parameters={"max_connections": "77"})
    _require_setting(subject, "max_connections", "77")


def rotate(env, verifier):
    [subject] = keep_only(env, verifier, "HA")
    before = env.login(subject.binding)["password"]
    _run(env, subject, "RotateCredentials")
    require(env.login(subject.binding)["password"] != before, "The password is the old one.")


def _move_primary(tier, type_):
    def scenario(env, verifier):
        [subject] = keep_only(env, verifier, tier)
        since = len(subject.client.rows) - 1
        subject.allowed_losses += type_ == "Failover"
        _run(env, subject, type_)
        env.await_writes(subject)
        moves = len(list(groupby(write.term[0] for write in subject.client.rows[since:]))) - 1
        require(moves == 1, f"The primary moved {moves} times.")

    return scenario


def _minor_upgrade(env, verifier):
    keep_only(env, verifier)
    subject = env.create_service("Dev", engineVersion="17.9")
    _run(env, subject, "MinorUpgrade", imageName="postgresql:17.10")
    _require_setting(subject, "server_version", "17.10")
    verifier.discard(subject)


def _major_upgrade(env, verifier):
    keep_only(env, verifier)
    subject = env.create_service("Dev")
    env.run(subject, "Backup")
    _run(env, subject, "MajorUpgrade", imageName="postgresql:18.6")
    _require_setting(subject, "server_version", "18.6")
    verifier.discard(subject)


def _hibernate(env, verifier):
    [subject] = keep_only(env, verifier, "Production")
    with crashing_controller(env):
        env.run(subject, "Hibernate")
        require(not env.stack.processes(subject.uid), "The service is hibernated, but still runs.")
        env.run(subject, "Resume")


def take_backup(env, subject):
    """Takes a backup, and returns it with the rows that it must contain."""
    before = subject.client.stored_rows()
    name = env.run(subject, "Backup")["result"]["backupName"]
    return env.admin.get(ServiceBackup.API, name, PROJECT), before


def restore_to_new(env, source, backup):
    """Restores the backup to a new service, and connects a client that does not write."""
    tier = source.tier if source.tier in OTHER_FAMILIES else "Dev"
    copy = TIERS[tier].manifest(manifests.unique("copy"))
    version = backup["status"]["recovery"]["source"]["engineVersion"]
    target = {key: copy["spec"][key] for key in ("planRef", "placement", "connectivity")}
    restore = {
        "backupRef": {key: backup["metadata"][key] for key in ("name", "uid")},
        "target": target | {"name": copy["metadata"]["name"], "engineVersion": version},
    }
    operation = manifests.operation(source.service, "RestoreToNew", restore=restore)
    env.succeed(env.create(operation))
    return env.connect(env.find(copy), tier)


def _restore_to_new(env, verifier):
    [subject] = keep_only(env, verifier, "Dev")
    backup, before = take_backup(env, subject)
    with crashing_controller(env):
        copy = restore_to_new(env, subject, backup)
    require(before <= copy.client.stored_rows(), "The copy lacks rows from before its backup.")
    env.destroy(copy.service)


def _restore_in_place(env, verifier):
    [subject] = keep_only(env, verifier, "HA")
    backup, before = take_backup(env, subject)
    env.await_writes(subject)
    after = subject.client.rows[-1].number
    subject.allowed_losses += 1
    _run(
        env,
        subject,
        "RestoreInPlace",
        engineUID=env.status(subject.service)["engineDetails"]["engineUID"],
        acknowledgeDataLoss=True,
        backupID=backup["status"]["backup"]["id"],
    )
    stored = wait_for("the rows", subject.client.stored_rows)
    require(
        before <= stored and after not in stored, "The restored data is not that of the backup."
    )


def _delete(env, verifier):
    keep_only(env, verifier)
    subject = env.create_service("Dev")
    verifier.release(subject)
    with crashing_controller(env):
        env.destroy(subject.service)


def _snapshot_and_delete(env, verifier):
    keep_only(env, verifier)
    delete_with_final_backup(env, verifier, env.create_service("Dev"))


def delete_with_final_backup(env, verifier, subject):
    """Deletes a service under writes. The final backup must contain every acknowledged row."""
    with crashing_controller(env):
        env.delete(subject.service, "SnapshotAndDelete")
        env.await_gone(subject.service)
    verifier.forget(subject)
    backups = [
        backup
        for backup in env.list_related(subject, ServiceBackup)
        if backup["spec"]["origin"] == "Final"
    ]
    require(len(backups) == 1, f"The deletion left {len(backups)} final backups.")
    copy = restore_to_new(env, subject, *backups)
    verifier.check_rows(subject, copy.client)
    env.destroy(copy.service)


def _retain(env, verifier):
    keep_only(env, verifier)
    subject = env.create_service("Dev")
    with crashing_controller(env):
        env.delete(subject.service, "Retain")
        env.await_gone(subject.service)
        env.await_writes(subject)
        verifier.check_rows(subject, subject.client)
        verifier.forget(subject)
        [deleted] = env.list_related(subject, DeletedService)
        env.patch(env.tenant, deleted, {"spec": {"keepEngine": False}})
        env.await_gone(deleted)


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
