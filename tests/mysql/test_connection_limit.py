"""What only the controller can show. The other tests here run the servers without one."""

from contextlib import ExitStack

import pymysql
import pytest

from chandlery.adapters.tools import find_system_program
from tests.conformance.conftest import ServiceUnderTest
from tests.helpers import manifests
from tests.helpers.waiting import eventually

pytestmark = pytest.mark.long


@pytest.mark.parametrize("family", ["mariadb", "mysql"])
def test_at_its_connection_limit_it_says_so_and_every_operation_works(stack, admin, family):
    if family == "mariadb" and not find_system_program("mariadb-backup"):
        pytest.skip("This system has no mariadb-backup. scripts/test installs it on Debian.")
    db = ServiceUnderTest(stack, family)
    try:
        db.run("UpdateParameters", parameters={"max_connections": "10"})
        with ExitStack() as sessions:
            # MySQL counts the controller's own connections too, so one may come free meanwhile.
            def is_at_limit():
                try:
                    sessions.enter_context(db.client.session(db.login))
                except pymysql.OperationalError:
                    status = manifests.condition(db.tenant.find(db.service), "Ready")
                    return status["reason"] == "AtConnectionLimit"
                return False

            eventually(is_at_limit)
            db.run("Backup")
            db.run("RotateCredentials")
            user = db.tenant.create(manifests.user(db.service, "etl", "ReadOnly"))
            db.tenant.until_reason(user, "Ready", "CredentialDelivered")
            db.run("UpdateParameters", parameters={"max_connections": "20"})
            for name in (db.binding, user["metadata"]["name"]):
                assert db.client.read(db.tenant.secret(name)) == ["first"]
    finally:
        admin.destroy(db.service)
