from datetime import UTC, datetime, timedelta, timezone

import pytest
from playwright.sync_api import expect

from tests.helpers import manifests, postgres
from tests.helpers.postgres import psql
from tests.helpers.waiting import eventually

WORDS = "SELECT string_agg(word, ' ' ORDER BY word) FROM kept"


def moment_between(database, earlier, later):
    """A whole second that lies between two commits."""
    database.sql(f"INSERT INTO kept VALUES ('{earlier}')")
    moment = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=2)
    eventually(lambda: datetime.now(UTC) > moment)
    database.sql(f"INSERT INTO kept VALUES ('{later}')")
    return moment


@pytest.fixture(scope="module")
def backup(single):
    return single.tenant.named("servicebackup", single.run("Backup")["result"]["backupName"])


@pytest.fixture
def restore(single, backup, admin):
    made = []

    def to_new(moment=None, **target):
        name = manifests.unique("copy")
        made.append(manifests.service(name))
        spec = {key: made[-1]["spec"][key] for key in ("planRef", "placement", "connectivity")}
        request = {
            "backupRef": {key: backup["metadata"][key] for key in ("name", "uid")},
            "target": spec | {"name": name, "engineVersion": "17.10", **target},
            **({"targetTime": moment} if moment else {}),
        }
        operation = manifests.operation(single.service, "RestoreToNew", restore=request)
        return single.finish(single.tenant.create(operation)), made[-1]

    yield to_new
    for service in made:
        admin.destroy(service)


def test_a_recovery_to_a_time_has_the_earlier_row_and_not_the_later(single, backup, restore):
    moment = moment_between(single, "earlier", "later")
    in_tokyo = moment.astimezone(timezone(timedelta(hours=9))).isoformat()
    status, copy = restore(in_tokyo, parameters={"database": "shop", "owner": "keeper"})
    assert status["phase"] == "Succeeded", status
    login = single.tenant.credential(copy)
    assert psql(login, f"SELECT current_database(), user; {WORDS}").split("\n") == [
        "shop|keeper",
        "before earlier",
    ]
    assert login["password"] != single.login["password"]
    assert single.sql(WORDS) == "before earlier later"


def test_a_time_outside_the_window_names_the_range_and_makes_nothing(single, backup, restore):
    status, copy = restore("2020-01-01T00:00:00Z")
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
    page, name = browser.sign_in(stack, "tenant"), manifests.unique("grown")
    page.goto(f"/p/acme-shop/services/{single.name}/backups/")
    expect(page.locator("#drills")).to_contain_text("Last proven restorable")
    page.get_by_role("link", name="Restore to a new service…").click()
    page.get_by_label("Or a moment").fill(f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC")
    page.get_by_label("Name").fill(name)
    page.get_by_label("Production").check()
    expect(page.locator("#preview")).to_contain_text("postgresql-production")
    try:
        page.get_by_role("button", name="Restore", exact=True).click()
        expect(page.locator("#status")).to_have_text("Succeeded")
        browser.close_pages()
        login = single.tenant.credential(manifests.service(name))
        assert (psql(login, WORDS), postgres.walsenders(login)) == (single.sql(WORDS), 2)
    finally:
        admin.destroy(manifests.service(name))


def in_place(database, **point):
    engine = database.status["engineDetails"]["engineUID"]
    return database.request("RestoreInPlace", engineUID=engine, acknowledgeDataLoss=True, **point)


def test_a_damaged_backup_fails_clearly_and_touches_no_other_data(single, backup, restore, stack):
    [store] = stack.files_of(single.service, "backups")
    file = store / backup["metadata"]["name"] / "global" / "1262"
    whole, before = file.read_bytes(), single.sql(WORDS)
    file.write_bytes(whole[::-1])
    try:
        for status in (restore()[0], in_place(single, backupID=backup["status"]["backup"]["id"])):
            assert "The backup is damaged: checksum mismatch" in status["message"]
        assert "is damaged" in manifests.condition(single.drill(), "RestoreProven")["message"]
        eventually(lambda: any("Restore drill failed" in each for each in stack.mail()))
    finally:
        file.write_bytes(whole)
    assert (single.sql(WORDS), single.status["phase"]) == (before, "Ready")


def test_restoring_in_place_keeps_the_address_and_todays_password(single, backup):
    before, engine = single.sql(WORDS), single.status["engineDetails"]["engineUID"]
    moment = moment_between(single, "wanted", "mistake")
    single.run("RotateCredentials")
    single.login = single.tenant.secret(single.binding)
    status = in_place(single, targetTime=f"{moment:%Y-%m-%dT%H:%M:%SZ}")
    assert status["phase"] == "Succeeded", status
    assert single.sql(WORDS) == f"{before} wanted"
    assert single.status["engineDetails"]["engineUID"] != engine
    eventually(lambda: single.status["lastBackup"]["name"] == status["result"]["backupName"])


def test_an_archive_that_fails_never_shows_as_healthy(single, stack):
    [archive] = stack.files_of(single.service, "archives")
    current = archive / single.status["effectiveConfiguration"]["dataID"]
    current.chmod(0o500)
    try:
        single.run("UpdateParameters", parameters={"archive_timeout": "1s"})
        single.sql("CREATE TABLE more ()")
        degraded = single.tenant.until_phase(single.service, "Degraded")
        newest = single.tenant.named("servicebackup", single.status["lastBackup"]["name"])
        single.tenant.until(
            newest, lambda each: not each["status"]["backup"]["recoveryWindow"]["open"]
        )
    finally:
        current.chmod(0o700)
    assert "not reaching the archive" in manifests.condition(degraded, "Ready")["message"]


def test_a_deleted_service_is_restored_to_the_end_of_its_archive(single, backup, restore, admin):
    admin.destroy(single.service)
    closed = single.tenant.until(
        backup, lambda each: not each["status"]["backup"]["recoveryWindow"]["open"]
    )
    status, copy = restore(closed["status"]["backup"]["recoveryWindow"]["latest"])
    assert status["phase"] == "Succeeded", status
    assert "wanted" in psql(single.tenant.credential(copy), WORDS)
