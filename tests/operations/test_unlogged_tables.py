"""Through the controller: unlogged tables, drills, and work at the connection limit."""

from contextlib import ExitStack, suppress

import psycopg
import pytest

from tests.helpers import manifests, postgres
from tests.helpers.waiting import eventually

TABLE = '"<b>cache</b>"'
QUALIFIED_NAME = f"public.{TABLE}"


def fill(database):
    database.sql(f"DROP TABLE IF EXISTS {TABLE}")
    database.sql(f"CREATE UNLOGGED TABLE {TABLE} AS SELECT generate_series(1, 1000)")
    eventually(lambda: database.status["unloggedTables"] == {"names": [QUALIFIED_NAME], "count": 1})


def count(database):
    return database.sql(f"SELECT count(*) FROM {TABLE}")


@pytest.mark.long
def test_hibernation_keeps_the_rows_and_a_restore_names_the_backups_tables(single):
    fill(single)
    messages = [single.run(type_)["message"] for type_ in ("Hibernate", "Resume")]
    assert (count(single), "unlogged" in str(messages)) == ("1000", False)

    backup = single.run("Backup")
    assert backup["message"].endswith(f"holds no rows of these unlogged tables: {QUALIFIED_NAME}.")
    single.sql(f"DROP TABLE {TABLE}")
    restored = single.run(
        "RestoreInPlace",
        backupID=backup["result"]["backupName"],
        engineUID=single.status["engineDetails"]["engineUID"],
        acknowledgeDataLoss=True,
    )
    assert (restored["result"]["unloggedTables"], count(single)) == (QUALIFIED_NAME, "0")


@pytest.mark.long
def test_a_drill_replays_the_archive_and_fails_once_its_end_is_lost(own_single, stack):
    own_single.run("Backup")
    own_single.sql("INSERT INTO kept VALUES ('after')")
    proven = manifests.condition(own_single.drill(), "RestoreProven")
    assert (proven["status"], "replayed to the end" in proven["message"]) == ("True", True), proven
    [archive] = stack.files_of(own_single.service, "archives")
    last = max(archive.glob(f"*/wals/*/{'?' * 24}"), key=lambda file: file.stat().st_mtime)
    last.unlink()
    failed = manifests.condition(own_single.drill(), "RestoreProven")
    assert (failed["status"], f"{last.stem} is missing" in failed["message"]) == ("False", True)


@pytest.mark.long
def test_rotation_and_backup_succeed_while_tenants_hold_every_connection(single):
    with ExitStack() as sessions:

        def is_full():
            with suppress(psycopg.OperationalError):
                while True:
                    sessions.enter_context(postgres.session(single.login))
            return "connection limit" in str(single.status["conditions"])

        eventually(is_full)
        single.run("RotateCredentials")
        single.run("Backup")
        assert single.status["phase"] != "Failed"
    old, single.login = single.login, single.tenant.secret(single.binding)
    assert single.login["password"] != old["password"]
    eventually(single.is_intact)


@pytest.mark.long
def test_a_restart_in_place_keeps_the_rows_and_a_moved_primary_names_the_tables(cluster):
    fill(cluster)
    assert "unlogged" not in cluster.run("Resize", memory="3Gi")["message"]
    assert count(cluster) == "1000"
    for type_, parameters in (
        ("MinorUpgrade", {"imageName": "postgresql:17.10"}),
        ("Switchover", {}),
    ):
        status = cluster.run(type_, **parameters)
        assert status["message"].endswith(f"emptied these unlogged tables: {QUALIFIED_NAME}.")
        assert count(cluster) == "0"
        fill(cluster)
