"""Real engines are stopped at their booked storage, whatever their tenants try."""

import pytest

from chandlery.contract.quantities import MIB
from tests.helpers.waiting import eventually
from tests.storage.services import WatchedService, watched_service
from tests.storage.tenants import TENANTS, WRITABLE

pytestmark = pytest.mark.slow


@pytest.mark.long
@pytest.mark.parametrize("name", TENANTS)
def test_a_full_service_is_read_only_until_it_is_cleaned_up(plane, name):
    with watched_service(plane, name) as service:
        assert service.used < 0.7 * service.tenant.booked_mib * MIB
        assert service.fill().cause == "StorageExceeded"

        service.rotate()
        service.restart_members()
        service.restart_controller()
        assert service.ready().access == "ReadOnly"
        service.until_works(service.read)
        with pytest.raises(service.client.errors):
            service.write()
        assert service.download()

        backup = service.back_up()
        with WatchedService(plane, name, "5Gi") as copy:
            copy.restore(backup)
            copy.write()
            assert copy.block is None

        service.start_cleanup()
        service.until_works(lambda: service.tenant.clean_up(service.login()))
        service.until(None)
        service.until_works(service.write)


@pytest.mark.parametrize(
    "name",
    ["postgresql", *(pytest.param(name, marks=pytest.mark.long) for name in ("mysql", "mariadb"))],
)
def test_a_tenant_who_gets_around_the_block_is_locked_out(plane, name):
    with watched_service(plane, name) as service:
        service.fill()
        with service.tenant.writing(service.login(), evade=True):
            service.until("Locked")
            service.until_refused(service.read)
            service.check_stopped("locked")
            assert service.download()
        service.configure(storage="5Gi")
        service.until(None)
        service.until_works(service.write)
        service.read()


@pytest.mark.long
@pytest.mark.parametrize("name", ["clickhouse", "valkey"])
def test_no_setting_or_script_gets_around_the_block(plane, name):
    with watched_service(plane, name) as service:
        service.fill()
        for statement in service.tenant.evasions:
            with pytest.raises(service.client.errors):
                service.client.execute(service.login(), statement, service.tenant.evasions[-1])
        service.configure(storage="5Gi")
        service.until(None)
        service.until_works(service.write)


@pytest.mark.long
def test_a_tenant_who_writes_during_a_clean_up_is_locked_out(plane):
    with watched_service(plane, "clickhouse") as service:
        service.fill()
        service.start_cleanup()
        with service.tenant.writing(service.login()):
            service.until("Locked")
            service.until_refused(service.read)
            service.check_stopped("locked")
        assert service.download()
        service.start_cleanup()
        service.until_works(lambda: service.client.execute(service.login(), "DROP TABLE ballast"))
        service.until(None)


@pytest.mark.long
def test_a_lock_survives_a_failover_and_covers_every_endpoint(plane):
    with WatchedService(plane, "postgresql-ha") as service:
        parameters = service.tenant.parameters | {"pooler": {"enabled": True}}
        service.configure(parameters=parameters)
        service.ready().tenant.prepare(service.login())
        logins = [service.login(endpoint=n) for n in range(len(service.seen.endpoints))]
        service.fill()
        with service.tenant.writing(logins[2], evade=True):
            service.until("Locked")
            service.until_refused(service.read)
        members = {member.role: member.name for member in service.ready().seen.members}
        old, new = members["primary"], members.get("synchronous", members["replica"])
        service.driver.switchover.move_primary(service.engine, old, new, force=False)
        eventually(lambda: service.observe().details.get("currentPrimary") == new)
        service.ready()
        # A final backup that is called off must not lift the lock.
        service.driver.logins.block_tenants(service.engine)
        service.driver.logins.unblock_tenants(service.engine)
        for login in logins[:2]:
            with pytest.raises(service.client.errors, match="rejects"):
                service.client.read(login)
        service.start_cleanup()
        service.until_works(service.read)
        service.client.execute(service.login(), WRITABLE, "ALTER ROLE app RESET ALL")
        with pytest.raises(service.client.errors, match="read-only"):
            service.write()


SPILLS = {
    "postgresql": "SELECT count(*) FROM generate_series(1, 4000000000)",
    # The server unlinks a sort's files as soon as it has made them.
    "mariadb": "SELECT md5(seq) FROM seq_1_to_4000000000 ORDER BY 1",
}


@pytest.mark.long
@pytest.mark.parametrize("name", SPILLS)
def test_a_query_that_spills_past_the_limit_is_ended(plane, name):
    with watched_service(plane, name) as service:
        with pytest.raises(service.client.errors):
            service.client.execute(service.login(), SPILLS[name])
        assert service.block.cause == "StorageExceeded"
        service.until(None)
        service.until_works(service.write)
