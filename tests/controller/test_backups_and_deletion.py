import subprocess
from itertools import count

import pytest

from chandlery.controller.families.postgresql.local import barman
from tests.helpers import manifests
from tests.helpers.concurrency import run_concurrently
from tests.helpers.kubectl import merge_patch_args, object_args
from tests.helpers.manifests import condition
from tests.helpers.postgres import attempt, psql
from tests.helpers.waiting import eventually


def backups_of(kubectl, service):
    metadata = service["metadata"]
    label = f"services.kube-dc.com/service-uid={metadata['uid']}"
    return kubectl.items("servicebackups", "-n", metadata["namespace"], "-l", label)


def back_up(kubectl, service, phase="Succeeded"):
    signed = manifests.operation(service, "Backup", {manifests.REQUESTED_BY: kubectl.subject})
    return kubectl.until_phase(kubectl.create(signed), phase)


def deleted_service_record(kubectl, service):
    selector = f"services.kube-dc.com/service-uid={service['metadata']['uid']}"
    [record] = kubectl.items("deletedservices", "-l", selector)
    return record


@pytest.fixture
def break_backups(stack):
    """Makes backups fail by putting a file where the service's backup folder belongs."""

    def block(service):
        [engine] = stack.files_of(service)
        blocker = stack.home / "backups" / engine.name
        blocker.touch()
        return blocker

    return block


def test_a_failed_backup_says_so_until_one_succeeds(tenant, create_service, break_backups):
    service = tenant.until_phase(create_service(), "Ready")
    blocker = break_backups(service)
    assert back_up(tenant, service, "Failed")["status"]["reason"] == "BackupFailed"
    assert (
        "last backup failed"
        in condition(tenant.until_phase(service, "Degraded"), "Ready")["message"]
    )
    blocker.unlink()
    name = back_up(tenant, service)["status"]["result"]["backupName"]
    assert tenant.until_phase(service, "Ready")["status"]["lastBackup"]["name"] == name


@pytest.mark.long
def test_old_backups_expire_but_for_a_live_services_last(stack, tenant, admin, create_service):
    service = create_service()
    older, newer = (
        tenant.named("servicebackup", back_up(tenant, service)["status"]["result"]["backupName"])
        for _ in range(2)
    )
    overdue = merge_patch_args({"status": {"recovery": {"retainUntil": "2020-01-01T00:00:00Z"}}})
    for backup in (newer, older):
        admin("patch", *object_args(backup), "--subresource=status", *overdue)
    tenant.until(older, lambda stored: "removedAt" in stored["status"]["recovery"])
    [store] = stack.files_of(service, "backups")
    assert [path.name for path in store.iterdir()] == [newer["metadata"]["name"]]
    tenant.destroy(service)
    tenant.until(newer, lambda stored: "removedAt" in stored["status"]["recovery"])
    assert not store.exists()


def test_the_final_backup_holds_the_last_acknowledged_commit(stack, tenant, create_service):
    service = create_service(deletionPolicy="SnapshotAndDelete")
    owner = tenant.credential(service)
    psql(owner, "CREATE TABLE notes AS SELECT 'note-0-kept' AS text")

    def write_until_shut_out():
        insert = "INSERT INTO notes VALUES ('note-{}-kept')"
        return next(n for n in count(1) if attempt(owner, insert.format(n)).returncode) - 1

    last, _ = run_concurrently(
        write_until_shut_out, lambda: tenant("delete", *object_args(service), "--timeout=180s")
    )
    [backup] = backups_of(tenant, service)
    assert (backup["spec"]["origin"], backup["status"]["backup"]["phase"]) == ("Final", "Completed")
    assert stack.files_of(service) == []
    [store] = stack.files_of(service, "backups")
    [data] = store.glob("*/parts/*/data/base.tar.zst")
    unpacked = subprocess.check_output([barman.TOOLS.program("zstd"), "-dc", data])
    assert unpacked.count(f"note-{last}-kept".encode()) == 1


def test_a_failed_final_backup_deletes_nothing(tenant, create_service, break_backups):
    service = create_service(deletionPolicy="SnapshotAndDelete")
    owner = tenant.credential(service)
    break_backups(service)
    tenant("delete", *object_args(service), "--wait=false")
    tenant.until_reason(service, "Ready", "DeletionBlocked")
    assert eventually(lambda: psql(owner, "SELECT 1")) == "1"


@pytest.mark.long
def test_retain_is_the_default_and_keeps_the_engine_until_an_admin_removes_it(
    stack, tenant, console, create_service
):
    service = create_service()
    binding = tenant.create(manifests.binding(service))
    tenant.until_reason(binding, "Ready", "CredentialDelivered")
    back_up(tenant, service)
    tenant("delete", *object_args(service), "--timeout=180s")
    tenant.until_reason(binding, "Ready", "CredentialPending")
    assert psql(tenant.secret(binding["metadata"]["name"]), "SELECT 1") == "1"

    name, uid, record = (
        service["metadata"]["name"],
        service["metadata"]["uid"],
        deleted_service_record(tenant, service),
    )

    def remove(what, typed=name):
        console.catch_up()
        form = {"what": what, "confirmation": typed}
        return console.client("tenant").post(f"/p/acme-shop/deleted/{uid}/", form).status_code

    assert remove("engine", "another") == 422
    assert f"localhost:{record['spec']['engine']['addresses'][0]['port']}" in (
        console.client("support").get(f"/p/acme-shop/services/{uid}/").text
    )
    assert remove("engine") == 302
    tenant.until(record, lambda stored: stored.get("status", {}).get("engineRemoved"))
    assert stack.processes(uid) == stack.files_of(service) == []
    assert tenant.named("secret", binding["metadata"]["name"]) is None
    assert stack.files_of(service, "backups")
    assert "cannot be turned on" in tenant.refused(
        "patch", *object_args(record), *merge_patch_args({"spec": {"keepEngine": True}})
    )

    assert remove("backups") == 302
    tenant.until_gone(record)
    assert stack.files_of(service, "backups") == stack.files_of(service, "archives") == []
    assert "removedAt" in backups_of(tenant, service)[0]["status"]["recovery"]


@pytest.mark.long
def test_the_plan_schedules_backups_and_deleting_the_project_takes_everything(
    stack, admin, project, project_plan
):
    project_plan["spec"]["backup"] |= {"schedule": "* * * * *", "minScheduleIntervalMinutes": 1}
    admin.create(project_plan)
    service = admin.create(manifests.service("doomed", project, project, deletionProtection=True))
    status = admin.until(service, lambda stored: "lastBackup" in stored.get("status", {}))["status"]
    assert {backup["spec"]["origin"] for backup in backups_of(admin, service)} == {"Scheduled"}
    window = {"window": "NextPlanWindow"}
    admin.patch(service, {"spec": {"maintenance": {"window": manifests.distant_window()}}})
    admin.create(
        manifests.operation(
            service, "Backup", {manifests.REQUESTED_BY: admin.subject}, execution=window
        )
    )

    retained = admin.until_phase(
        admin.create(manifests.service("kept", namespace=project)), "Ready"
    )
    admin("delete", *object_args(retained))

    admin("delete", "namespace", project, "--timeout=180s")
    assert stack.processes(service["metadata"]["uid"]) == []
    assert stack.files_of(service) == stack.files_of(service, "backups") == []
    eventually(lambda: admin.named("namespace", status["instanceNamespace"]) is None)
    assert "doomed was removed" in admin("get", "events", "-n", "default")
    assert stack.processes(retained["metadata"]["uid"]) == stack.files_of(retained) == []
