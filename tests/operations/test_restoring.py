import re
from datetime import UTC, datetime, timedelta, timezone

import pytest
from playwright.sync_api import expect

from tests.helpers import manifests, postgres
from tests.helpers.postgres import psql
from tests.helpers.waiting import eventually

SELECT_WORDS = "SELECT string_agg(word, ' ' ORDER BY word) FROM kept"


def time_between_commits(database, earlier, later):
    """Commits two rows, and returns a whole second that lies between the commits."""
    database.sql(f"INSERT INTO kept VALUES ('{earlier}')")
    target_time = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=2)
    eventually(lambda: datetime.now(UTC) > target_time)
    database.sql(f"INSERT INTO kept VALUES ('{later}')")
    return target_time


def back_up(database):
    name = database.run("Backup")["result"]["backupName"]
    backup = database.tenant.until(
        database.tenant.named("servicebackup", name),
        lambda stored: "recoveryWindow" in stored["status"]["backup"],
    )
    # The window begins at the next whole second.
    earliest = datetime.fromisoformat(backup["status"]["backup"]["recoveryWindow"]["earliest"])
    eventually(lambda: datetime.now(UTC) > earliest)
    return backup


@pytest.fixture(scope="module")
def backup(single):
    return back_up(single)


@pytest.fixture
def restore(admin):
    services = []

    def to_new(database, backup, target_time=None, **target):
        name = manifests.unique("copy")
        services.append(manifests.service(name))
        spec = {key: services[-1]["spec"][key] for key in ("planRef", "placement", "connectivity")}
        request = {
            "backupRef": {key: backup["metadata"][key] for key in ("name", "uid")},
            "target": spec | {"name": name, "engineVersion": "17.10", **target},
            **({"targetTime": target_time} if target_time else {}),
        }
        operation = manifests.operation(database.service, "RestoreToNew", restore=request)
        return database.finish(database.tenant.create(operation)), services[-1]

    yield to_new
    for service in services:
        admin.destroy(service)


def test_a_recovery_to_a_time_has_the_earlier_row_and_not_the_later(single, backup, restore):
    target_time = time_between_commits(single, "earlier", "later")
    in_tokyo = target_time.astimezone(timezone(timedelta(hours=9))).isoformat()
    status, copy = restore(
        single, backup, in_tokyo, parameters={"database": "shop", "owner": "keeper"}
    )
    assert status["phase"] == "Succeeded", status
    login = single.tenant.credential(copy)
    assert psql(login, f"SELECT current_database(), user; {SELECT_WORDS}").split("\n") == [
        "shop|keeper",
        "before earlier",
    ]
    assert login["password"] != single.login["password"]
    assert single.sql(SELECT_WORDS) == "before earlier later"


def test_a_time_outside_the_window_names_the_range_and_makes_nothing(single, backup, restore):
    status, copy = restore(single, backup, "2020-01-01T00:00:00Z")
    assert (status["phase"], status["reason"]) == ("Rejected", "RestoreSourceInvalid")
    assert ("Choose from" in status["message"], single.tenant.find(copy)) == (True, None)


def test_a_drill_proves_the_newest_backup_and_leaves_nothing(single, backup, stack):
    stored = single.drill()
    assert manifests.condition(stored, "RestoreProven")["status"] == "True", stored["status"][
        "conditions"
    ]
    assert stored["status"]["lastProven"]["backup"] == backup["metadata"]["name"]
    assert not (stack.files_of(single.service)[0] / "drill").exists()


@pytest.mark.long
def test_the_console_copies_a_service_to_another_plan(single, backup, stack, browser, admin):
    single.drill()
    page, name = browser.sign_in(stack, "tenant"), manifests.unique("grown")
    page.goto(f"/p/acme-shop/services/{single.name}/backups/")
    expect(page.locator("#drills")).to_contain_text("Last proven restorable")
    page.get_by_role("link", name="Restore to a new service…").click()
    page.get_by_label("Or a point in time").fill(f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC")
    page.get_by_label("Name").fill(name)
    page.get_by_label("Production").check()
    expect(page.locator("#preview")).to_contain_text("postgresql-production")
    try:
        page.get_by_role("button", name="Restore", exact=True).click()
        expect(page.locator("#status")).to_have_text("Succeeded")
        browser.close_pages()
        login = single.tenant.credential(manifests.service(name))
        assert (psql(login, SELECT_WORDS), postgres.walsenders(login)) == (
            single.sql(SELECT_WORDS),
            2,
        )
    finally:
        admin.destroy(manifests.service(name))


def restore_in_place(database, **point):
    engine = database.status["engineDetails"]["engineUID"]
    return database.request("RestoreInPlace", engineUID=engine, acknowledgeDataLoss=True, **point)


def test_a_damaged_backup_fails_clearly_and_touches_no_other_data(single, backup, restore, stack):
    [store] = stack.files_of(single.service, "backups")
    file = max((store / backup["metadata"]["name"]).glob("parts/*/data/base.tar.zst"))
    original, before = file.read_bytes(), single.sql(SELECT_WORDS)
    file.write_bytes(original[::-1])
    try:
        for status in (
            restore(single, backup)[0],
            restore_in_place(single, backupID=backup["status"]["backup"]["id"]),
        ):
            assert re.search("The backup is damaged: .* is not as it was", status["message"])
        assert "is damaged" in manifests.condition(single.drill(), "RestoreProven")["message"]
        eventually(lambda: any("Restore drill failed" in mail for mail in stack.mail()))
    finally:
        file.write_bytes(original)
    assert (single.sql(SELECT_WORDS), single.status["phase"]) == (before, "Ready")


def test_restoring_in_place_keeps_the_login_and_the_archive_outlives_the_service(
    own_single, restore, admin
):
    backup = back_up(own_single)
    before, engine = own_single.sql(SELECT_WORDS), own_single.status["engineDetails"]["engineUID"]
    target_time = time_between_commits(own_single, "wanted", "mistake")
    own_single.run("RotateCredentials")
    own_single.login = own_single.tenant.secret(own_single.binding)
    status = restore_in_place(own_single, targetTime=f"{target_time:%Y-%m-%dT%H:%M:%SZ}")
    assert status["phase"] == "Succeeded", status
    assert own_single.sql(SELECT_WORDS) == f"{before} wanted"
    assert own_single.status["engineDetails"]["engineUID"] != engine
    eventually(lambda: own_single.status["lastBackup"]["name"] == status["result"]["backupName"])

    admin.destroy(own_single.service)
    closed = own_single.tenant.until(
        backup, lambda stored: not stored["status"]["backup"]["recoveryWindow"]["open"]
    )
    status, copy = restore(
        own_single, backup, closed["status"]["backup"]["recoveryWindow"]["latest"]
    )
    assert status["phase"] == "Succeeded", status
    assert "wanted" in psql(own_single.tenant.credential(copy), SELECT_WORDS)


@pytest.mark.long
def test_an_archive_that_fails_never_shows_as_healthy(own_single, stack):
    back_up(own_single)
    [archive] = stack.files_of(own_single.service, "archives")
    current = archive / (own_single.status["effectiveConfiguration"].get("dataID") or "first")
    current.chmod(0o500)
    try:
        own_single.run("UpdateParameters", parameters={"archive_timeout": "1s"})
        own_single.sql("CREATE TABLE more ()")
        degraded = own_single.tenant.until_phase(own_single.service, "Degraded")
        newest = own_single.tenant.named("servicebackup", own_single.status["lastBackup"]["name"])
        own_single.tenant.until(
            newest, lambda stored: not stored["status"]["backup"]["recoveryWindow"]["open"]
        )
    finally:
        current.chmod(0o700)
    assert "not reaching the archive" in manifests.condition(degraded, "Ready")["message"]
