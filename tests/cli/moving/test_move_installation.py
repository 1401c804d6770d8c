"""Moves an installation with every family to a new home, where it must keep working."""

import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

from chandlery.adapters.tools import NGINX, find_system_program, tools_folder
from tests.conformance.clients import CLASSES
from tests.conformance.conftest import ServiceUnderTest
from tests.helpers import manifests
from tests.helpers.authentication import set_up_second_factor, totp_code
from tests.helpers.database import Database
from tests.helpers.kubectl import object_args
from tests.helpers.postgres import psql, walsenders
from tests.helpers.stack import Stack, temporary_folder
from tests.helpers.waiting import eventually
from tests.operations.test_restoring import SELECT_WORDS, time_between_commits

pytestmark = [pytest.mark.slow, pytest.mark.long]
HISTORY = "SELECT id, action, actor FROM audit_event ORDER BY id"


def try_read(subject):
    try:
        return subject.client.read(subject.login)
    except subject.client.errors:
        return None


def stat_engine_files(home):
    paths = (
        path
        for area in ("engines", "archives", "patroni-etcd")
        for path in (home / area).rglob("*")
    )
    return {path.relative_to(home): path.lstat() for path in paths}


def list_wrongly_owned(before, after):
    """Lists the files that were a service's and still have its user, or are now root's."""
    return [
        path
        for path in before.keys() & after.keys()
        if before[path].st_uid != os.geteuid()
        and after[path].st_uid in (before[path].st_uid, os.geteuid())
    ]


def link_tools(folder):
    """Links the installed tools to save time, except nginx, which the restore must download."""
    folder.mkdir()
    for tool in tools_folder().glob("*/"):
        if tool != NGINX.prefix:
            (folder / tool.name).symlink_to(tool)


def restore_to_time(database, stack, backup, target_time):
    copy = manifests.service(manifests.unique("copy"), "postgresql-production")
    spec = {key: copy["spec"][key] for key in ("planRef", "placement", "connectivity")}
    request = {
        "backupRef": {key: backup["metadata"][key] for key in ("name", "uid")},
        "target": spec | {"name": copy["metadata"]["name"], "engineVersion": "17.10"},
        "targetTime": target_time.isoformat(),
    }
    operation = manifests.operation(database.service, "RestoreToNew", restore=request)
    status = database.finish(database.tenant.create(operation))
    assert status["phase"] == "Succeeded", status
    return stack.kubectl("tenant").credential(database.tenant.find(copy))


def test_everything_works_in_the_new_home(browser):
    with (
        temporary_folder() as folder,
        Stack(folder, home=folder / "öld home & co") as old,
        Stack(
            folder,
            home=folder / "elsewhere" / "néw <2>",
            settings={"CHANDLERY_TOOLS": str(folder / "tools")},
        ) as new,
    ):
        old.start("--demo")
        tenant, provider = old.kubectl("tenant"), old.kubectl("provider")
        pooler = {"pooler": {"enabled": bool(find_system_program("pgbouncer"))}}
        orders = Database(tenant, provider, plan="postgresql-production", parameters=pooler)
        backup = tenant.named("servicebackup", orders.run("Backup")["result"]["backupName"])
        target_time = time_between_commits(orders, "earlier", "later")
        subjects = {
            name: ServiceUnderTest(old, name)
            for name, (_, client) in CLASSES.items()
            if all(map(find_system_program, client.needs))
        }
        cache, retained = subjects["valkey"], subjects["postgresql"]
        snapshot = tenant.named("servicebackup", cache.run("Backup")["result"]["backupName"])
        cache.run("Hibernate")
        # A retained engine is no longer reconciled.
        tenant("delete", *object_args(retained.service), "--timeout=180s")
        page = browser.sign_in(old, "viewer")
        page.goto("/accounts/2fa/add/")
        key = page.locator("#totp-key").inner_text()
        set_up_second_factor(page)
        browser.close_pages()

        file = folder / "all.tar.gz"
        assert old.stop() == 0
        history, before = old.query(HISTORY), stat_engine_files(old.home)
        assert (result := old.run("backup", file)).returncode == 0, result.stderr
        link_tools(folder / "tools")
        assert (result := new.run("restore", file)).returncode == 0, result.stderr

        assert "Downloading nginx" in result.stdout
        after = stat_engine_files(new.home)
        assert [path for path, stat in after.items() if stat.st_mode != before[path].st_mode] == []
        new.start()
        # Under root, the copy's services get other users than the original's, but the same files.
        assert list_wrongly_owned(before, stat_engine_files(new.home)) == []
        assert "Not ready yet" not in new.output
        assert new.query(HISTORY)[: len(history)] == history
        assert all(
            Path(account["kubeconfig"]).is_relative_to(new.home)
            for account in new.accounts.values()
        )
        for database in (orders, *subjects.values()):
            database.tenant, database.provider = new.kubectl("tenant"), new.kubectl("provider")

        # With the passwords, ports and certificates of before.
        cache.run("Resume")
        for database in subjects.values():
            eventually(lambda subject=database: try_read(subject) == ["first"])
            database.write("moved")
            assert try_read(database) == ["first", "moved"]
        orders.sql("INSERT INTO kept VALUES ('moved')")
        assert orders.sql(SELECT_WORDS) == "before earlier later moved"
        assert walsenders(orders.login) == 2
        assert (
            psql(restore_to_time(orders, new, backup, target_time), SELECT_WORDS)
            == "before earlier"
        )
        status, copy = cache.restore(snapshot)
        assert status["phase"] == "Succeeded", status
        assert cache.client.read(cache.login_to(copy)) == ["first"]
        members = orders.status["topology"]["members"]
        successor = next(member["name"] for member in members if member["role"] != "primary")
        orders.run("Switchover", targetInstance=successor)
        assert orders.sql("INSERT INTO kept VALUES ('switched') RETURNING word") == "switched"

        page = browser.sign_in(new, "viewer")
        page.get_by_label("Code", exact=True).fill(totp_code(key, steps_ahead=1))
        page.keyboard.press("Enter")
        expect(page.get_by_role("link", name=orders.name, exact=True)).to_be_visible()
        browser.close_pages()

        assert old.processes() == []
        assert new.processes(str(folder / "tools" / NGINX.prefix.name))
        untouched = {path: stat.st_mtime_ns for path, stat in stat_engine_files(old.home).items()}
        assert untouched == {path: stat.st_mtime_ns for path, stat in before.items()}
