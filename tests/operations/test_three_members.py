import pytest

from tests.helpers import manifests, postgres
from tests.helpers.waiting import eventually

PORT = "SELECT inet_server_port()"


def on_every_member(database, stack, statement):
    """Runs a statement on each member's own port, bypassing the proxy."""
    [folder] = stack.files_of(database.service)
    ports = [
        path.read_text().splitlines()[3] for path in folder.glob("member-*/data/postmaster.pid")
    ]
    login, endpoint = database.login, f":{database.login['port']}/"
    return [
        postgres.psql(login | {"uri": login["uri"].replace(endpoint, f":{port}/")}, statement)
        for port in ports
    ]


def read_only_login(database):
    binding = manifests.binding(database.service, delivery={"endpointName": "read-only"})
    return database.tenant.secret(database.tenant.create(binding)["metadata"]["name"])


def test_a_minor_upgrade_reaches_every_member(cluster, stack):
    assert cluster.sql("SHOW server_version") == "17.9"
    assert (
        cluster.request("MinorUpgrade", imageName="postgresql:18.6")["reason"]
        == "MajorVersionChange"
    )
    cluster.run("MinorUpgrade", imageName="postgresql:17.10")
    assert on_every_member(cluster, stack, "SHOW server_version") == ["17.10"] * 3
    assert cluster.is_intact()


@pytest.mark.long
def test_limits_are_raised_and_lowered_on_every_member(cluster, stack):
    cluster.run(
        "UpdateParameters", parameters={"max_connections": "60", "max_locks_per_transaction": "128"}
    )
    values = on_every_member(cluster, stack, "SHOW max_connections; SHOW max_locks_per_transaction")
    assert values == ["60\n128"] * 3
    assert cluster.is_intact()


def test_the_read_only_endpoint_leads_to_each_replica_and_never_the_primary(cluster):
    reader = read_only_login(cluster)
    reached = {postgres.psql(reader, f"{PORT}, pg_is_in_recovery()") for _ in range(6)}
    assert [row[-2:] for row in reached] == ["|t", "|t"]
    assert "read-only" in postgres.attempt(reader, "DELETE FROM kept").stderr


def test_a_switchover_makes_the_chosen_replica_primary_behind_the_same_port(cluster):
    target = next(
        member["name"]
        for member in cluster.status["topology"]["members"]
        if member["role"] != "primary"
    )
    before, reader = cluster.sql(PORT), read_only_login(cluster)
    assert cluster.request("Switchover", targetInstance="nobody")["reason"] == "NoReplica"
    status = cluster.run("Switchover", targetInstance=target)
    assert (cluster.status["topology"]["primary"], status["checkpoints"][0]["name"]) == (
        target,
        "Promote",
    )
    assert cluster.sql(PORT) != before
    assert (cluster.is_intact(), postgres.walsenders(cluster.login)) == (True, 2)
    assert {postgres.psql(reader, "SELECT pg_is_in_recovery()") for _ in range(4)} == {"t"}


def test_a_failover_promotes_a_replica_and_the_old_primary_follows_it(cluster):
    before = cluster.sql(PORT)
    assert cluster.run("Failover")["risk"] == "High"
    assert cluster.sql(PORT) != before
    assert cluster.is_intact()
    eventually(lambda: postgres.walsenders(cluster.login) == 2)
    cluster.tenant.until_phase(cluster.service, "Ready")


def test_a_major_upgrade_keeps_rows_logins_and_settings_and_ends_with_a_backup(own_cluster, stack):
    own_cluster.run("UpdateParameters", parameters={"max_connections": "60"})
    own_cluster.run("Switchover")  # The data to upgrade is then not the first member's.
    own_cluster.sql("CREATE EXTENSION vector; CREATE TABLE items AS SELECT '[1,2]'::vector")
    own_cluster.run("Backup")
    status = own_cluster.run("MajorUpgrade", imageName="postgresql:18.6")
    assert [step["name"] for step in status["checkpoints"]][-4:] == [
        "Stop",
        "Upgrade",
        "Start",
        "Back up",
    ]
    values = on_every_member(
        own_cluster, stack, "SHOW server_version; SHOW max_connections; SELECT max(word) FROM kept"
    )
    assert values == ["18.6\n60\nbefore"] * 3
    assert own_cluster.sql("TABLE items") == "[1,2]"
    assert own_cluster.is_intact()
    backup = own_cluster.tenant.named("servicebackup", status["result"]["backupName"])
    assert backup["status"]["backup"]["engineMajor"] == "18"
