"""Today's fixes reach the services that the release made, with no action by their users."""

import os
import socket
from datetime import datetime

import psutil
import pytest

from chandlery.adapters import service_users
from chandlery.adapters.home import Home
from tests.helpers.kubectl import object_args
from tests.helpers.postgres import attempt
from tests.helpers.waiting import eventually
from tests.isolation.files import filter_readable
from tests.release.test_stored_data import try_read

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("class_name", ["mysql", "mariadb"])
def test_named_time_zones_work(upgraded, class_name):
    subject = upgraded.ready(class_name)
    query = "SELECT CONVERT_TZ('2026-07-01 12:00:00', 'UTC', 'Europe/Berlin')"
    [(local,)] = subject.client.execute(subject.login, query)
    assert local == datetime.fromisoformat("2026-07-01 14:00")


def test_clickhouse_opens_no_connection(upgraded):
    subject = upgraded.ready("clickhouse")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        limits = "SETTINGS http_receive_timeout = 1"
        with pytest.raises(subject.client.errors):
            subject.client.execute(
                subject.login, f"SELECT * FROM url('{url}', CSV, 'a UInt8') {limits}"
            )
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root can keep services apart.")
def test_each_service_runs_as_its_own_user_and_reads_only_its_own_files(upgraded):
    home, users = Home(upgraded.stack.home), set()
    paths, folders = list(home.root.rglob("*")), list(home.root.glob("engines/*"))
    for folder in folders:
        account = service_users.ensure_account(home, folder.name)
        users.add(account.uid)
        readable = filter_readable(account, paths)
        assert any(path.is_relative_to(folder) for path in readable)
        others = {path for path in readable if folder.name not in str(path)}
        assert others <= {home.root / "patroni-etcd/ca.crt"}
        for name, state in upgraded.stack.supervisor.states().items():
            if name.startswith(f"{folder.name}.member") and state.pid:
                assert psutil.Process(state.pid).uids().real == account.uid
    assert len(users) == len(folders) > 1


def test_an_unlogged_table_keeps_its_rows_through_the_upgrade(upgraded):
    upgraded.tenant.until_phase(upgraded.ledger.service, "Ready")
    assert upgraded.ledger.sql("SELECT count(*) FROM cache") == "1000"


def test_postgresql_logins_read_no_password_hashes(upgraded):
    upgraded.ready("postgresql")
    # The second is a user of a retained engine.
    for _, login in (upgraded.users["postgresql"], upgraded.retained_users["stays"]):
        eventually(lambda login=login: "denied" in attempt(login, "TABLE pg_authid").stderr)
        assert attempt(login, "TABLE words").returncode == 0


def test_deleting_a_retained_engines_user_ends_its_login(upgraded):
    retained, (user, login) = upgraded.retained, upgraded.retained_users["goes"]
    assert eventually(lambda: try_read(retained, login)) == ["first"]
    upgraded.tenant("delete", *object_args(user), "--timeout=90s")
    assert try_read(retained, login) is None


def test_a_user_deleted_under_the_release_no_longer_logs_in(upgraded):
    retained = upgraded.retained
    eventually(lambda: try_read(retained, retained.login))
    eventually(lambda: try_read(retained, upgraded.retained_users["went"][1]) is None)
