"""Tests authentication, privileges and failover on real PostgreSQL."""

import psutil
import pytest

from tests.helpers import manifests, postgres
from tests.helpers.kubectl import object_args
from tests.helpers.postgres import psql
from tests.helpers.waiting import eventually


def primary_ordinal(service):
    return int(service["status"]["engineDetails"]["currentPrimary"].rpartition("-")[2])


def patroni_of(stack, service, ordinal):
    config = f"{service['metadata']['uid']}/config/member-{ordinal}.yml"
    [patroni] = [
        process for process in stack.processes(config) if "patroni_script" in str(process.cmdline())
    ]
    return patroni


def test_the_owner_is_no_superuser_and_needs_tls(tenant, ledger):
    owner = tenant.secret("ledger-owner")
    privileges = (
        "SELECT rolsuper OR rolreplication OR rolbypassrls FROM pg_roles WHERE rolname = user"
    )
    assert psql(owner, privileges) == "f"
    # The plan lets it make logins of its own. That must lead no further.
    for statement in (
        "CREATE ROLE boss SUPERUSER",
        "CREATE ROLE copier REPLICATION",
        "GRANT pg_execute_server_program TO app",
        "ALTER ROLE readonly PASSWORD 'mine'",
        "ALTER ROLE postgres PASSWORD 'mine'",
    ):
        assert "permission denied" in postgres.attempt(owner, statement).stderr, statement
    plain = owner | {"uri": owner["uri"].replace("verify-full", "disable")}
    assert "no encryption" in postgres.attempt(plain, "SELECT 1").stderr
    wrong = owner | {"uri": owner["uri"].replace(owner["password"], "wrong")}
    assert "password authentication failed" in postgres.attempt(wrong, "SELECT 1").stderr


def test_readonly_reads_and_its_secret_goes_with_its_binding(tenant, ledger):
    psql(tenant.secret("ledger-owner"), "CREATE TABLE entries AS SELECT 7 AS amount")
    binding = tenant.create(manifests.binding(ledger, "readonly"))
    reader = tenant.secret(binding["metadata"]["name"])
    assert psql(reader, "TABLE entries") == "7"
    assert "permission denied" in postgres.attempt(reader, "DELETE FROM entries").stderr
    tenant("delete", *object_args(binding))
    eventually(lambda: tenant.named("secret", binding["metadata"]["name"]) is None)


@pytest.mark.long
def test_the_longest_name_and_sql_keywords_stay_names(tenant, create_service):
    service = create_service(
        "n" * 40, parameters={"database": "select", "owner": "user", "readonlyRole": False}
    )
    backup = tenant.create(manifests.operation(service, "Backup"))
    assert (
        psql(tenant.credential(service), "SELECT current_database(), current_user") == "select|user"
    )
    tenant.until_phase(backup, "Succeeded")
    tenant.until_reason(
        tenant.create(manifests.binding(service, "readonly")), "Ready", "CredentialUnavailable"
    )


def test_ha_loses_no_commit_and_keeps_its_port_without_the_controller(
    stack, tenant, provider, create_service
):
    service = tenant.until_phase(create_service(plan="postgresql-platform-ha"), "Ready")
    assert sorted(member["role"] for member in service["status"]["topology"]["members"]) == [
        "primary",
        "replica",
        "synchronous",
    ]
    owner = tenant.credential(service)
    psql(owner, "CREATE TABLE paid AS SELECT generate_series(1, 1000) AS id")
    before = psql(owner, "SELECT inet_server_port()")
    [folder] = stack.files_of(service)
    postmaster = psutil.Process(
        int((folder / "member-1/data/postmaster.pid").read_text().split()[0])
    )

    controller = psutil.Process(stack.supervisor.states()["controller"].pid)
    patroni = patroni_of(stack, service, 1)
    controller.suspend()
    # An unreadable folder keeps the member down, as a lost machine would be.
    (folder / "member-1/lock").chmod(0)
    try:
        patroni.kill()
        eventually(
            lambda: not postmaster.is_running() or postmaster.status() == psutil.STATUS_ZOMBIE
        )
        eventually(
            lambda: (
                psql(owner, "INSERT INTO paid VALUES (0) RETURNING inet_server_port()") != before
            )
        )
    finally:
        controller.kill()
    assert psql(owner, "SELECT count(*) FROM paid WHERE id > 0") == "1000"
    cause = "-1 fails to start: Permission denied"
    down = tenant.until(service, lambda s: cause in manifests.condition(s, "Ready")["message"])
    assert down["status"]["phase"] == "Degraded"

    (folder / "member-1/lock").chmod(0o600)
    assert primary_ordinal(tenant.until_phase(service, "Ready")) != 1
    assert postgres.walsenders(owner) == 2


@pytest.mark.long
def test_shrinking_moves_the_primary_first(stack, tenant, provider, create_service):
    service = tenant.until_phase(create_service(plan="postgresql-production"), "Ready")
    owner = tenant.credential(service)
    psql(owner, "CREATE TABLE kept AS SELECT 1 AS id")
    [folder] = stack.files_of(service)
    eventually(
        lambda: postgres.patronictl(
            folder, "switchover", "--force", f"--candidate={service['metadata']['name']}-3"
        )
    )
    tenant.until(
        service,
        lambda stored: stored["status"]["phase"] == "Ready" and primary_ordinal(stored) == 3,
    )
    name, uid = (service["metadata"][key] for key in ("name", "uid"))
    assert f"{name}-3 has taken over from {name}-1." in tenant("describe", *object_args(service))
    eventually(
        lambda: stack.query(
            "SELECT 1 FROM audit_event WHERE service_uid = ? AND action LIKE '%.PrimaryChanged'",
            uid,
        )
    )

    shrink = tenant.until_phase(tenant.create(manifests.scale(service, 2)), "AwaitingApproval")
    assert shrink["status"]["risk"] == "Medium"
    provider.annotate(shrink, {manifests.APPROVED: "true"})
    tenant.until_phase(shrink, "Succeeded")
    assert psql(owner, "INSERT INTO kept VALUES (2); SELECT count(*) FROM kept") == "2"
    assert sorted(path.name for path in folder.glob("member-*")) == ["member-1", "member-2"]


def test_a_replica_that_falls_behind_shows_while_a_request_waits(stack, tenant, ledger, waiting):
    def lags(service):
        return [member.get("lagBytes") for member in service["status"]["topology"]["members"]]

    [folder] = stack.files_of(ledger)
    postmaster = psutil.Process(
        int((folder / "member-3/data/postmaster.pid").read_text().split()[0])
    )
    [replaying] = [
        process for process in postmaster.children() if "startup" in " ".join(process.cmdline())
    ]
    replaying.suspend()
    try:
        psql(tenant.secret("ledger-owner"), "CREATE TABLE bulk AS SELECT generate_series(1, 50000)")
        waiting()
        tenant.until(ledger, lambda stored: lags(stored)[2] > 2**20 > lags(stored)[1])
    finally:
        replaying.resume()


def test_engines_outlive_the_controller(stack, tenant, ledger):
    started = "SELECT pg_postmaster_start_time()"
    before = psql(tenant.secret("ledger-owner"), started)
    psutil.Process(stack.supervisor.states()["controller"].pid).kill()
    tenant.until_phase(tenant.create(manifests.operation(ledger, "Backup")), "Succeeded")
    assert psql(tenant.secret("ledger-owner"), started) == before
