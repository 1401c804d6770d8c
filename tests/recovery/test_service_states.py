"""Recovers services in unusual states, and those that changed after the last copy of the state.

One installation is lost and recovered. Each test then looks at a service of its own.
"""

import time
from types import SimpleNamespace

import pytest

from chandlery.adapters.kube.builtin import opaque_secret
from chandlery.contract.kinds import DeletedService, ServiceBackup, ServiceDataPlane
from chandlery.stack.recovery import state_copies
from tests.chaos.environment import PROJECT, open_environment
from tests.chaos.waiting import wait_for
from tests.helpers import catalog, manifests
from tests.helpers.store_relay import StoreRelay, keys_of
from tests.recovery import support

pytestmark = [pytest.mark.slow, pytest.mark.long]


def create_with_own_store(env, bucket):
    """Creates a service whose plan has no schedule, and whose backups go to the tenant's bucket."""
    plan = catalog.plan_manifest("postgresql-development")
    plan["metadata"] = {"name": "own-store"}
    plan["spec"]["backup"]["allowedCustomEndpoints"] = [bucket.endpoint]
    del plan["spec"]["backup"]["schedule"]
    env.admin.create(plan)
    env.create(opaque_secret({"name": "keys", "namespace": PROJECT}, keys_of(bucket)))
    store = {"endpoint": bucket.endpoint, "bucket": bucket.name, "secretName": "keys"}
    service = manifests.service("own", "own-store", parameters={"backup": {"store": store}})
    return env.start_writing(env.create(service), "Dev")


def restore_in_place(env, subject, backup):
    env.run(
        subject,
        "RestoreInPlace",
        engineUID=env.status(subject.service)["engineDetails"]["engineUID"],
        acknowledgeDataLoss=True,
        backupID=backup,
    )


@pytest.fixture(scope="module")
def lost():
    with (
        open_environment() as old,
        support.open_store(old) as (store, spare_bucket),
        StoreRelay(spare_bucket) as tenants_store,
        support.open_successor() as new,
    ):
        tiers = dict.fromkeys(("restored", "upgraded", "asleep", "retained"), "Dev")
        tiers |= dict.fromkeys(("rotated", "deleted", "expired"), "valkey")
        stored = {name: old._submit_service(tier, name) for name, tier in tiers.items()}
        subjects = {name: old.start_writing(stored[name], tier) for name, tier in tiers.items()}
        subjects["own"] = create_with_own_store(old, tenants_store.bucket)
        backed_up = {name: support.back_up(old, subjects[name]) for name in subjects}
        no_backups = {"backup": {"enabled": False}}
        subjects["bare"] = old.create_service("Dev", "bare", parameters=no_backups)
        logins = {name: old.login(subject.binding) for name, subject in subjects.items()}
        each = SimpleNamespace(**subjects)

        old.run(each.asleep, "Hibernate")
        old.delete(each.retained.service, "Retain")
        old.await_gone(each.retained.service)
        waiting = old.request(each.own, "MajorUpgrade", imageName="postgresql:18.6")
        old.await_phase(waiting, "AwaitingApproval")
        wait_for("Status", lambda: "acme-shop/bare" in get_check(old)["message"])

        upgrade = old.request(each.upgraded, "MajorUpgrade", imageName="postgresql:18.6")
        old.await_phase(upgrade, "AwaitingApproval")
        old.annotate(old.provider, upgrade, manifests.APPROVED)
        wait_for(
            "the upgrade to stop the service",
            lambda: old.status(each.upgraded.service)["effectiveConfiguration"].get("offline"),
        )
        with old.stopped("controller"):
            assert old.status(upgrade)["phase"] == "Running"
            support.add_person(old, store, "last@example.com")
            last_state = state_copies.list_copies(store)[0]
            content = store.get_bytes(last_state.object_name)

        # None of this is in the state that the recovery will find.
        old.succeed(upgrade)
        old.await_writes(each.upgraded)
        backed_up["upgraded"] = support.back_up(old, each.upgraded)
        each.restored.client.sql("CREATE TABLE undone ()")
        restore_in_place(old, each.restored, backed_up["restored"][1])
        each.restored.client.sql("CREATE TABLE after_restore ()")
        support.back_up(old, each.restored)
        old.run(each.rotated, "RotateCredentials")
        backed_up["rotated"] = support.back_up(old, each.rotated)
        first, backed_up["expired"] = backed_up["expired"][1], support.back_up(old, each.expired)
        old.admin.delete(ServiceBackup.API, first, PROJECT)
        folder = f"services/acme-shop.expired.{each.expired.uid}"
        wait_for("a deletion", lambda: all(first not in o.key for o in store.list_objects(folder)))
        deleted_at = time.monotonic()
        old.delete(each.deleted.service, "SnapshotAndDelete")
        old.await_gone(each.deleted.service)
        support.await_all_stored(old, each.deleted)
        support.back_up(old, late := old.create_service("valkey", "late"))
        support.destroy(old)
        newer = [copy for copy in state_copies.list_copies(store) if copy > last_state]
        store.delete(copy.object_name for copy in newer)
        store.put_bytes(last_state.object_name, content)  # Retention may have removed it by now.

        with tenants_store.down():
            new.launch(*support.recover_arguments(store), **support.recover_environment(store))
            output = new.await_report()
        yield SimpleNamespace(
            **subjects,
            env=new,
            store=store,
            output=output,
            logins=logins,
            backed_up={name: asked for name, (asked, _) in backed_up.items()},
            waiting=waiting,
            upgrade=upgrade,
            deleted_at=deleted_at,
            late=late,
        )


def get_check(env):
    checks = env.admin.get(ServiceDataPlane.API, "local")["status"]["checks"]
    return next(check for check in checks if check["name"] == "recovery-services")


def require_backed_up_rows(lost, subject):
    support.require_rows(subject, lost.logins[subject.name], lost.backed_up[subject.name])


def test_the_report_names_the_services_that_are_not_back(lost):
    assert "The recovery has ended without: acme-shop/bare, acme-shop/own." in lost.output


def test_a_service_that_was_restored_meanwhile_has_the_restored_data(lost):
    lost.env.await_phase(lost.restored.service, "Ready")
    client = support.connect_as_before(lost.restored, lost.logins["restored"])
    tables = client.sql("SELECT to_regclass('undone')::text, to_regclass('after_restore')::text")
    assert tables == [(None, "after_restore")]
    assert "from before" not in lost.env.report_for(lost.restored.service)


def test_an_upgrade_that_was_running_is_not_repeated_and_its_result_is_kept(lost):
    assert "recovered while it ran" in lost.env.await_phase(lost.upgrade, "Failed")["message"]
    status = lost.env.await_phase(lost.upgraded.service, "Ready")
    assert status["effectiveConfiguration"]["engineVersion"] == "18.6"
    require_backed_up_rows(lost, lost.upgraded)


def test_a_password_that_was_rotated_meanwhile_is_the_secrets_again(lost):
    lost.env.await_phase(lost.rotated.service, "Ready")
    assert lost.env.login(lost.rotated.binding) == lost.logins["rotated"]
    require_backed_up_rows(lost, lost.rotated)


def test_a_service_that_was_deleted_meanwhile_returns_from_its_final_backup(lost):
    lost.env.await_phase(lost.deleted.service, "Ready")
    support.require_rows(lost.deleted, lost.logins["deleted"], lost.deleted_at)


def test_a_service_that_was_created_meanwhile_is_named_and_its_backup_is_kept(lost):
    assert f"The store has files of acme-shop/late ({lost.late.uid})" in lost.output
    stored = lost.store.list_objects(f"services/acme-shop.late.{lost.late.uid}")
    assert any(item.key.endswith(".tar") for item in stored)


def test_a_backup_that_the_state_does_not_know_replaces_one_that_has_gone(lost):
    require_backed_up_rows(lost, lost.expired)
    assert " is missing." in lost.env.report_for(lost.expired.service)


def test_a_hibernated_service_stays_so_and_has_every_row(lost):
    lost.env.await_phase(lost.asleep.service, "Hibernated")
    assert not lost.env.stack.processes(lost.asleep.uid)
    lost.env.run(lost.asleep, "Resume")
    support.require_rows(lost.asleep, lost.logins["asleep"], time.monotonic())


def test_a_retained_engine_serves_again(lost):
    require_backed_up_rows(lost, lost.retained)
    assert lost.env.list_related(lost.retained, DeletedService)


def test_a_service_without_backups_starts_empty_only_when_asked_to(lost):
    env = lost.env
    status = env.await_phase(lost.bare.service, "Failed")
    assert "There is no backup of it" in manifests.condition({"status": status}, "Ready")["message"]

    assert env.stack.run("rebuild", "acme-shop/bare", "--empty").returncode == 0

    env.await_phase(lost.bare.service, "Ready")
    client = support.connect_as_before(lost.bare, lost.logins["bare"])
    assert client.sql("SELECT to_regclass('numbered')::text") == [(None,)]


def test_a_service_whose_own_store_was_down_is_rebuilt_later(lost):
    env = lost.env
    refused = env.stack.run("rebuild", "acme-shop/own", "--empty")
    assert (refused.returncode, "may still hold its backups" in refused.stderr) == (1, True)

    assert (result := env.stack.run("rebuild", "acme-shop/own")).returncode == 0, result.stderr

    env.await_phase(lost.own.service, "Ready")
    require_backed_up_rows(lost, lost.own)
    assert env.status(lost.waiting)["phase"] == "AwaitingApproval"


def test_tenants_are_told_how_recent_their_data_is(lost):
    def find():
        return [m for m in lost.env.stack.mail() if "from backups: acme-shop/restored" in m]

    assert "The data is back as of" in wait_for("a mail", find)[0]
