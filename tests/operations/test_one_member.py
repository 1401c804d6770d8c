import os
import re
import signal
import time

import pytest

from tests.helpers import manifests, postgres
from tests.helpers.kubectl import object_args
from tests.helpers.waiting import WAIT_TIMEOUT_SECONDS, eventually

STARTED = "SELECT extract(epoch FROM pg_postmaster_start_time())"


def test_resizing_changes_the_settings_that_follow_from_the_size(single):
    status = single.run("Resize", cpu="2", memory="1.5Gi")
    assert single.sql("SHOW shared_buffers; SHOW max_parallel_workers").split() == ["384MB", "2"]
    assert (status["result"]["previousMemory"], single.is_intact()) == ("1Gi", True)


def test_patroni_is_made_to_write_missing_settings(single, stack):
    single.run("Resize", cpu="1250m")
    data = stack.files_of(single.service)[0] / "member-1/data"
    file = data / "postgresql.conf"
    file.write_text(re.sub(r"(?m)^(event_source|work_mem) .*", "", file.read_text()))
    os.kill(int((data / "postmaster.pid").read_text().split()[0]), signal.SIGHUP)
    eventually(lambda: single.sql("SHOW work_mem") == "4MB")
    # It changes no setting, so Patroni has no reason of its own to write them.
    single.tenant.until_phase(
        single.tenant.create(
            manifests.operation(single.service, "Resize", parameters={"cpu": "1500m"})
        ),
        "Succeeded",
    )
    assert single.sql("SHOW work_mem") == "8MB"


def test_buffers_beyond_half_of_memory_are_refused_before_anything_runs(single):
    status = single.request("UpdateParameters", parameters={"shared_buffers": "3GB"})
    assert (status["phase"], status["reason"]) == ("Rejected", "PreflightFailed")
    assert "3GB is too much" in status["message"]


def test_expanding_storage_restarts_nothing_and_never_shrinks(single):
    started = single.sql(STARTED)
    single.run("ExpandStorage", size="20Gi")
    assert (single.sql("SHOW max_slot_wal_keep_size"), single.sql(STARTED)) == ("5GB", started)
    assert "cannot shrink" in single.request("ExpandStorage", size="20G")["message"]


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"timezone": "Mars/Olympus"}, 'invalid value for parameter "TimeZone"'),
        ({"work_mem": "1kB"}, "outside the valid range"),
        ({"max_connections": "3"}, "between 25 and 2000"),
    ],
)
def test_a_setting_that_cannot_work_fails_and_leaves_it_running_as_it_was(single, setting, cause):
    before = single.sql(STARTED), single.status["effectiveConfiguration"]
    status = single.request("UpdateParameters", parameters=setting)
    assert (status["phase"], status["reason"]) == ("Failed", "PreflightFailed")
    assert cause in status["message"]
    assert (single.sql(STARTED), single.status["effectiveConfiguration"]) == before


def test_a_trial_of_settings_clears_away_one_that_a_crash_cut_short(single, stack):
    [folder] = stack.files_of(single.service)
    (folder / "trial-cut-short/pg_notify").mkdir(parents=True)
    assert single.request("UpdateParameters", parameters={"work_mem": "1kB"})["phase"] == "Failed"
    assert list(folder.glob("trial-*")) == []


def declare(database, **settings):
    changes = {"parameters": {"postgresql": {"parameters": settings}}}
    database.tenant.patch(database.service, {"spec": changes})


@pytest.mark.long
def test_the_spec_sets_what_needs_no_restart_until_an_operation_overrides_it(own_single):
    started = own_single.sql(STARTED)
    assert own_single.sql("SHOW work_mem") == "8MB"
    own_single.run("UpdateParameters", parameters={"work_mem": "16MB"})
    declare(own_single, work_mem="32MB", timezone="Asia/Tokyo")
    eventually(lambda: own_single.sql("SHOW timezone") == "Asia/Tokyo")
    assert own_single.sql("SHOW work_mem") == "16MB"
    own_single.run("UpdateParameters", resetParameters=["work_mem"])
    assert (own_single.sql("SHOW work_mem"), own_single.sql(STARTED)) == ("4MB", started)

    declare(own_single, timezone="Mars/Olympus")
    own_single.tenant.until_reason(own_single.service, "Reconciled", "ParameterSchemaRejected")
    assert own_single.sql("SHOW timezone") == "Asia/Tokyo"
    declare(own_single, timezone=None)
    eventually(lambda: own_single.sql("SHOW timezone") == "UTC")


def test_an_edit_that_restarts_becomes_an_operation_that_waits_for_the_window(single):
    tenant, service = single.tenant, single.service

    def pending(value):
        declare(single, max_connections=value)
        eventually(lambda: value in str(single.status["pendingChanges"]))
        name = single.status["pendingChanges"][0]["operation"]
        return tenant.until_phase(
            eventually(lambda: tenant.named("serviceoperation", name)), "Pending"
        )

    tenant.patch(service, {"spec": {"maintenance": {"window": manifests.distant_window()}}})
    undone, operation = pending("177"), pending("155")
    tenant.until_phase(undone, "Cancelled")
    assert operation["status"]["reason"] == "AwaitingMaintenanceWindow"
    assert single.sql("SHOW max_connections") == "100"
    tenant.patch(service, {"spec": {"maintenance": {"applyImmediately": True}}})
    assert single.finish(operation)["phase"] == "Succeeded"
    assert (single.sql("SHOW max_connections"), single.status["pendingChanges"]) == ("155", [])


def test_rotation_rewrites_every_bound_secret_and_ends_the_old_password(single, stack):
    tenant, old = single.tenant, single.login
    second = tenant.create(manifests.binding(single.service))["metadata"]["name"]
    reader = tenant.credential(single.service, "readonly")
    single.run("RotateCredentials")
    single.login = tenant.secret(single.binding)
    assert tenant.secret(second)["password"] == single.login["password"] != old["password"]
    annotations = tenant.named("secret", second)["metadata"]["annotations"]
    assert annotations["services.kube-dc.com/credential-version"] == "2"
    assert "password authentication failed" in postgres.attempt(old, "SELECT 1").stderr
    assert single.is_intact()
    assert postgres.psql(reader, "SELECT max(word) FROM kept") == "before"
    written = "".join(path.read_text(errors="replace") for path in (stack.home / "logs").iterdir())
    assert single.login["password"] not in written + tenant(
        "get", "msvc,serviceoperations", "-oyaml"
    )


def test_hibernation_stops_every_process_and_resuming_brings_the_data_back(single, stack):
    single.run("Hibernate")
    status = single.status
    assert (status["phase"], stack.processes(single.service["metadata"]["uid"])) == (
        "Hibernated",
        [],
    )
    assert {meter for meter, units in status["usage"]["perHour"].items() if units != "0"} == {
        "storage-gib-hours"
    }
    assert single.request("Backup")["reason"] == "ClusterHibernated"
    single.run("Resume")
    assert single.is_intact()
    alarms = "SELECT action FROM audit_event WHERE service_uid = ? AND action IN (?, ?)"
    phases = ("service.phase.Failed", "service.phase.Degraded")
    assert stack.query(alarms, single.service["metadata"]["uid"], *phases) == []


def test_a_major_upgrade_that_fails_starts_it_again_as_it_was(own_single):
    image = "postgresql:18.6"
    assert own_single.request("MajorUpgrade", imageName=image)["reason"] == "BackupPreflightFailed"
    own_single.run("Backup")
    # pg_upgrade cannot carry this type over.
    own_single.sql("CREATE TABLE odd (handler regproc)")
    status = own_single.request("MajorUpgrade", imageName=image)
    assert (status["phase"], "reg*" in status["message"]) == ("Failed", True), status
    own_single.tenant.until_phase(own_single.service, "Ready")
    assert own_single.sql("DROP TABLE odd; SHOW server_version") == "17.10"
    assert own_single.is_intact()


@pytest.mark.long
def test_a_hibernated_service_is_woken_for_its_final_backup(own_single):
    tenant, uid = own_single.tenant, own_single.service["metadata"]["uid"]
    own_single.run("Hibernate")
    tenant.patch(own_single.service, {"spec": {"deletionPolicy": "SnapshotAndDelete"}})
    tenant("delete", *object_args(own_single.service), "--timeout=180s")
    backups = tenant.items("servicebackups", "-l", f"services.kube-dc.com/service-uid={uid}")
    assert ("Final", "Completed") in [
        (backup["spec"]["origin"], backup["status"]["backup"]["phase"]) for backup in backups
    ]


@pytest.mark.long
def test_a_new_service_is_not_ready_while_its_patroni_has_not_finished_making_it(
    tenant, stack, create_service
):
    service, deadline = create_service(), time.monotonic() + WAIT_TIMEOUT_SECONDS
    [folder] = eventually(lambda: stack.files_of(service))
    eventually((folder / "member-1/data").exists)
    patroni = stack.processes(f"{folder.name}/config/member-1")
    # Poll without sleeping: Patroni finishes a moment after PostgreSQL starts.
    while not (folder / "member-1/data/postmaster.opts").exists():
        assert time.monotonic() < deadline
    try:
        for process in patroni:
            process.suspend()
        stored = tenant.until(
            service, lambda s: "Patroni" in message_of(s) or s["status"]["phase"] == "Ready"
        )
        assert stored["status"]["phase"] == "Provisioning"
    finally:
        for process in patroni:
            process.resume()
    backup = manifests.operation(tenant.until_phase(service, "Ready"), "Backup")
    tenant.until_phase(tenant.create(backup), "Succeeded")


def message_of(service):
    return manifests.condition(service, "Ready").get("message", "")
