"""PostgreSQL's read-only default binds no tenant, so each way around it must end in a lock."""

from contextlib import ExitStack
from dataclasses import replace
from urllib.parse import quote

import pytest

from chandlery.contract.quantities import MIB
from chandlery.controller.families.postgresql.local.storage import PROFILE
from chandlery.controller.planes.local.storage_usage import measure_member
from tests.helpers.waiting import eventually
from tests.storage.services import watched_service
from tests.storage.tenants import WRITABLE, PostgreSql, rewrite_in_place, running

pytestmark = [pytest.mark.slow, pytest.mark.long]
INSERT = PostgreSql.insert
FAILED_COUNT = "SELECT failed_count FROM pg_stat_archiver"


def reconnect_for_each_write(run):
    run(WRITABLE)
    run(INSERT)


def hold_a_transaction(run):
    run("BEGIN READ WRITE")
    while True:
        run(INSERT)


def catch_every_error(run):
    run(WRITABLE)
    handler = "EXCEPTION WHEN query_canceled OR others THEN NULL"
    run(f"DO $$ BEGIN LOOP BEGIN {INSERT}; {handler}; END; END LOOP; END $$")


def fill_an_unlogged_table(run):
    run(WRITABLE)
    run("CREATE UNLOGGED TABLE IF NOT EXISTS unlogged (LIKE ballast)")
    while True:
        run(INSERT.replace("ballast", "unlogged"))


def copy_without_end(connection):
    connection.execute(WRITABLE)
    with connection.cursor().copy("COPY ballast FROM STDIN") as copy:
        while True:
            copy.write(f"1\t{'x' * 1000}\n" * 1000)


@pytest.mark.parametrize(
    "evasion",
    [
        reconnect_for_each_write,
        hold_a_transaction,
        catch_every_error,
        fill_an_unlogged_table,
        copy_without_end,
    ],
)
def test_each_way_of_writing_on_ends_in_a_lock(plane, evasion):
    with watched_service(plane, "postgresql") as service:
        session = PostgreSql.connect if evasion is copy_without_end else service.client.session
        with running(lambda: session(service.login()), evasion):
            service.until("Locked")
            service.until_refused(service.read)
            service.check_stopped(evasion.__name__)


def test_many_busy_sessions_do_not_starve_the_block(plane):
    def spin(run):
        run("SET statement_timeout = '60s'")
        run("DO $$ BEGIN LOOP END LOOP; END $$")

    with watched_service(plane, "postgresql") as service, ExitStack() as sessions:
        service.configure(cpu="250m")
        login, tenant = service.ready().login(), service.tenant
        for _ in range(60):
            sessions.enter_context(running(lambda: service.client.session(login), spin))
        for _ in range(20):
            sessions.enter_context(tenant.writing(login, evade=True))
        service.check_peak("starved", lambda: service.access == "Locked")
        service.until_refused(service.read)
        service.check_stopped("starved")


def test_a_login_that_the_tenant_made_is_locked_out_too(plane):
    with watched_service(plane, "postgresql") as service:
        plan = service.engine.plan.model_copy(deep=True)
        plan.credentials.allow_existing_users = True
        service.engine = replace(service.engine, plan=plan)
        owner = service.ready().login()
        service.client.execute(
            owner, "CREATE ROLE mine LOGIN PASSWORD 'secret'", "GRANT ALL ON ballast TO mine"
        )
        uri = owner["uri"].replace(f"app:{quote(owner['password'])}@", "mine:secret@")
        assert service.client.value(owner | {"uri": uri}, "SELECT user") == "mine"
        with running(lambda: service.client.session(owner | {"uri": uri}), hold_a_transaction):
            service.until("Locked")
            service.check_stopped("own login")


def test_temporary_tables_are_ended_and_the_block_then_lifts(plane):
    def fill_a_temporary_table(run):
        run(WRITABLE)
        run("CREATE TEMPORARY TABLE ballast (n int, filler text)")
        while True:
            run(INSERT)

    with watched_service(plane, "postgresql") as service:
        with running(lambda: service.client.session(service.login()), fill_a_temporary_table):
            service.check_peak("temporary table", lambda: service.access == "Locked")
        service.until(None)
        service.until_works(service.write)


def test_a_tenant_can_neither_hold_wal_with_a_slot_nor_grow_its_log(plane):
    with watched_service(plane, "postgresql") as service:
        with pytest.raises(service.client.errors, match="permission denied"):
            service.client.execute(
                service.login(), "SELECT pg_create_physical_replication_slot('mine', true)"
            )
        noise = "FOR n IN 1..600 LOOP RAISE LOG '%', repeat('x', 100000); END LOOP"
        service.client.execute(service.login(), f"DO $$ BEGIN {noise}; END $$")
        logs = plane.home.root.glob(f"logs/{service.layout.program_name('member-1')}*")
        assert 10 * MIB <= sum(log.stat().st_size for log in logs) < 25 * MIB


def test_wal_that_waits_for_a_failing_archive_is_not_the_tenants(plane):
    with watched_service(plane, "postgresql") as service:
        archive, booked = plane.archive_folder(service.engine.id), service.tenant.booked_mib * MIB
        archive.rename(moved := archive.with_name("moved"))
        archive.touch()
        try:
            with running(lambda: service.client.session(service.login()), rewrite_in_place):
                eventually(
                    lambda: measure_member(service.layout, 1, PROFILE).log_backlog_bytes > booked
                )
            assert service.client.value(service.login(), FAILED_COUNT) != "0"
            assert service.used < booked
            assert service.block is None
            service.write()
        finally:
            archive.unlink()
            moved.rename(archive)
