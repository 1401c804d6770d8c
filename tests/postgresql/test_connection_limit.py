from contextlib import ExitStack, suppress

import psycopg
import pytest

from chandlery.adapters.tools import find_system_program
from chandlery.contract.kinds.user import UserAccess
from tests.helpers.waiting import eventually


@pytest.mark.skipif(not find_system_program("pgbouncer"), reason="scripts/test installs PgBouncer.")
def test_management_works_while_pooled_and_direct_clients_hold_every_connection(new_service):
    service = new_service()
    pooled = service.engine.configuration.parameters | {
        "pooler": {"enabled": True, "mode": "session"}
    }
    observed = service.converge(parameters=pooled, settings={"max_connections": "30"})
    assert not observed.at_connection_limit
    with ExitStack() as sessions:
        for _ in range(15):
            sessions.enter_context(service.connect(endpoint="pooled")).execute("SELECT 1")

        def is_at_limit():
            with suppress(psycopg.OperationalError):
                while True:
                    sessions.enter_context(service.connect())
            return service.observe().at_connection_limit

        eventually(is_at_limit)
        observed = service.observe()
        assert (observed.serving, observed.pending_message) == (True, "")
        assert service.driver.logins.set_password(
            service.engine, observed.credentials[1], "changed"
        )
        service.add_user("late", UserAccess.READ_ONLY)
        source = service.back_up()
        eventually(lambda: service.driver.backups.run_drill(service.engine, source))
        assert service.driver.logins.drop_user(service.engine, "late")
    eventually(lambda: not service.observe().at_connection_limit)
    service.connect("readonly", "changed").close()
