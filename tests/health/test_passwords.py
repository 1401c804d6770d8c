"""What each engine accepts at each stage of a rotation."""

import pytest

from tests.helpers.waiting import eventually

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("class_name", "holds_two"),
    [
        ("valkey", True),
        ("mariadb", True),
        pytest.param("valkey-ha", True, marks=pytest.mark.long),
        pytest.param("mysql", True, marks=pytest.mark.long),
        pytest.param("clickhouse", False, marks=pytest.mark.long),
        pytest.param("postgresql", False, marks=pytest.mark.long),
    ],
)
def test_no_reconcile_reverts_a_new_password(bare_engine, class_name, holds_two):
    db = bare_engine(class_name).start()
    old, new = db.login()["password"], "0123456789abcdef"

    def accepted():
        db.until(lambda observed: observed.serving)
        return db.accepts(old), db.accepts(new)

    db.engine = db.with_secrets(next=new)
    eventually(lambda: db.driver.logins.set_password(db.engine, db.credential, new))
    assert accepted() == (holds_two, True)
    db.engine = db.with_secrets(password=new, next=None, previous=old)
    assert accepted() == (holds_two, True)
    db.engine = db.with_secrets(previous=None)
    assert db.driver.logins.set_password(db.engine, db.credential, new)
    assert (db.accepts(old), db.accepts(new)) == (False, True)
