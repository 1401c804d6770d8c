"""Tests `chandlery backup` and `restore` on a small home that no stack has run in."""

import gzip
import io
import json
import os
import shlex
import socket
import subprocess
import tarfile
from configparser import ConfigParser
from contextlib import contextmanager

import psutil
import pytest
from typer.testing import CliRunner

from chandlery.adapters.cgroups import Cgroups, ResourceLimits
from chandlery.adapters.files import SystemAccount
from chandlery.adapters.home import FORMAT_VERSION, Home
from chandlery.adapters.ports import persistent_port
from chandlery.adapters.service_users import ensure_account
from chandlery.adapters.supervisor import Program, ProgramStage, Supervisor
from chandlery.adapters.tools import VALKEY
from chandlery.cli.main import app
from chandlery.controller.families.postgresql.local.coordinator import Coordinator
from chandlery.stack import isolation
from chandlery.stack.backup import archive, create, restore
from chandlery.stack.preflight import lock_home

ENGINE = "engines/shop.db.1"
SEGMENT = "archives/shop.db.1/first/000000010000000000000001.gz"


def run(command, home, file):
    result = CliRunner().invoke(app, [command, str(file)], env={"CHANDLERY_HOME": str(home)})
    assert result.exception is None or isinstance(result.exception, SystemExit), result.exception
    return result


def succeed(command, home, file):
    result = run(command, home, file)
    assert result.exit_code == 0, result.output
    return result.output


def expect_refusal(command, home, file):
    """Returns the error of a command that must fail and leave no file behind."""
    before = sorted(file.parent.rglob("*"))
    result = run(command, home, file)
    assert result.exit_code == 1
    assert [path for path in sorted(file.parent.rglob("*")) if path.suffix != ".lock"] == [
        path for path in before if path.suffix != ".lock"
    ]
    [line] = result.output.splitlines()
    return line


def put(home, name, text=""):
    (home / name).parent.mkdir(parents=True, exist_ok=True)
    (home / name).write_text(text, "utf-8")
    return home / name


@pytest.fixture(autouse=True)
def _fake_tools_and_no_sync(folder, monkeypatch):
    monkeypatch.setenv("CHANDLERY_TOOLS", str(folder / "tools"))
    put(VALKEY.prefix, ".complete")
    put(VALKEY.prefix, "bin/valkey-server")
    # It would flush all that other tests are writing.
    monkeypatch.setattr(restore, "_sync_to_disk", lambda _: None)


@pytest.fixture
def old(folder):
    home = folder / "öld & co"
    Home(home).secret("django")
    put(home, f"{ENGINE}/member-1/data/rows", "row\n" * 5000).chmod(0o640)
    os.utime(put(home, SEGMENT, "wal"), (1_700_000_000, 1_700_000_000))
    return home


@pytest.fixture
def new(folder):
    return folder / "néw <2>"


@pytest.fixture
def file(folder):
    return folder / "all.tar.gz"


@pytest.fixture
def backup_file(old, file):
    succeed("backup", old, file)
    return file


def move(old, new, file):
    succeed("backup", old, file)
    return succeed("restore", new, file)


def test_files_keep_their_bytes_modes_and_times(old, new, backup_file):
    new.mkdir()
    succeed("restore", new, backup_file)
    rows = new / ENGINE / "member-1/data/rows"
    assert (rows.read_text(), rows.stat().st_mode & 0o777) == ("row\n" * 5000, 0o640)
    assert (new / SEGMENT).stat().st_mtime == 1_700_000_000
    assert Home(new).secret("django") == Home(old).secret("django")
    assert (backup_file.stat().st_mode & 0o777, new.stat().st_mode & 0o777) == (0o600, 0o711)


def test_nothing_names_a_process_of_the_old_home(old, new, file):
    stale = [f"{ENGINE}/run/nginx.pid", f"{ENGINE}/member-1/data/postmaster.opts", "starting"]
    for name in (*stale, table := f"{ENGINE}/member-1/data/app/table.pid"):
        put(old, name)
    with Home(old).locked_state() as state:
        state["supervisor.session"] = [1, 0]
    move(old, new, file)
    assert [name for name in (*stale, table) if (new / name).exists()] == [table]
    with Home(new).locked_state() as state:
        assert "supervisor.session" not in state


def configuration_in(home):
    member = {
        "data_dir": f"{home}/data",
        "pg_hba": [f'include_if_exists "{home}/closed.hba"'],
        "on_start": shlex.join(["python", f"{home}/route.py"]),
        "archive_command": shlex.join(["sh", f"{home}/archive.sh"]) + " %p %f",
    }
    in_xml = str(home).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return {
        f"{ENGINE}/config/member-1.yml": json.dumps(member, indent=1, ensure_ascii=False),
        f"{ENGINE}/config/nginx.conf": f'pid "{home}/nginx.pid";\n',
        f"{ENGINE}/config/pooled.ini": f"auth_file = {home}/pooler.users\n",
        f"{ENGINE}/config/server.cnf": f'datadir = "{home}/data"\n',
        f"{ENGINE}/config/config.xml": f"<path>{in_xml}/data/</path>",
        f"{ENGINE}/config/archive-to": f"{home}/archives/first",
        f"{ENGINE}/sentinel-1/sentinel.conf": f'dir "{home}/sentinel-1"\n',
        "demo.json": json.dumps({"kubeconfig": f"{home}/k"}, indent=2, ensure_ascii=False) + "\n",
    }


def test_configuration_names_the_new_home_in_each_files_own_spelling(old, new, file):
    others = f"/mnt{old}/data {old}-2/data"
    for name, text in configuration_in(old).items():
        put(old, name, text)
    put(old, f"{ENGINE}/config/other.conf", others)
    put(old, f"{ENGINE}/member-1/data/rows", f"{old}/data")
    put(old, f"{ENGINE}/member-1/valkey.conf", f'dir "{old}/data"'.replace("ö", "\\xc3\\xb6"))
    move(old, new, file)
    expected = configuration_in(new) | {
        f"{ENGINE}/config/other.conf": others,
        f"{ENGINE}/member-1/data/rows": f"{old}/data",
        f"{ENGINE}/member-1/valkey.conf": f'dir "{new}/data"',
    }
    assert {name: (new / name).read_text("utf-8") for name in expected} == expected


def test_programs_run_from_the_new_home_and_tools_as_this_machines_user(old, new, file):
    def settings_of(text):
        (parser := ConfigParser()).read_string(text)
        return dict(parser[f"program:{name}"])

    name = f"{ENGINE.partition('/')[2]}.member-1"

    def program(home, prefix, user):
        command = ["sh", home / "start.sh", f"{prefix}/bin/valkey-server", home / "valkey.conf"]
        variables = {"PATH": f"{prefix}/bin:/usr/bin"}
        definition = Program(
            name,
            command,
            ProgramStage.ENGINE,
            variables,
            user=user,
            persistent=True,
            limits=ResourceLimits(2**30, 500),
        )
        join_script = Cgroups(Home(home)).join_script
        return definition.render_config(home / f"logs/{name}.log", join_script=join_script)

    theirs = program(old, "/their tools/valkey-0123abcd", SystemAccount("theirs", 7, 7))
    put(old, f"supervisor/lasting/{name}.conf", theirs)
    absent = Program("pool", ["/no/pgbouncer"], ProgramStage.PROXY).render_config(
        old / "logs/pool.log"
    )
    put(old, "supervisor/lasting/pool.conf", absent)
    assert move(old, new, file).splitlines()[1:] == [
        "Install /no/pgbouncer, which an engine needs."
    ]
    isolation.prepare_home(Home(new))
    assert settings_of((new / f"supervisor/lasting/{name}.conf").read_text("utf-8")) == settings_of(
        program(new, VALKEY.prefix, ensure_account(Home(new), name.rpartition(".")[0]))
    )


@pytest.mark.skipif(os.geteuid() != 0, reason="only root's engines run as another user")
def test_under_root_the_engines_get_their_own_files_and_no_others(old, new, file):
    theirs = [f"{ENGINE}/config/tls.key", "backups/shop.db.1/b/rows"]
    ours = ["etcd/data/db", f"{ENGINE}/backup.json"]
    for name in (*theirs, *ours):
        put(old, name)
    (old / ENGINE / "link").symlink_to(old / "etcd")
    Coordinator.for_home(Home(old)).build_patroni_section("shop.db.1", None)
    original = ensure_account(Home(old), "shop.db.1")
    move(old, new, file)
    isolation.prepare_home(Home(new))
    assert (account := ensure_account(Home(new), "shop.db.1")) != original
    ours.append("patroni-etcd/ca.key")
    theirs.append("patroni-etcd/shop.db.1.key")
    theirs += [SEGMENT, f"{ENGINE}/member-1", f"{ENGINE}/member-1/data/rows"]
    ours += [".", ENGINE, f"{ENGINE}/config", "state/facts.json"]
    assert {(new / name).stat().st_uid for name in theirs} == {account.uid}
    assert {(new / name).stat().st_uid for name in ours} == {0}


def test_a_linked_disk_is_copied_and_a_link_within_the_home_follows_it(old, new, file, folder):
    put(folder, "disk/shop.db.1/nightly", "dump")
    (old / "backups").symlink_to(folder / "disk")
    (old / ENGINE / "member-1/latest").symlink_to(old / ENGINE / "member-1/data")
    move(old, new, file)
    assert (new / "backups/shop.db.1/nightly").resolve().is_relative_to(new)
    assert (new / "backups/shop.db.1/nightly").read_text() == "dump"
    assert (new / ENGINE / "member-1/latest").resolve() == new / ENGINE / "member-1/data"


def test_persistent_ports_in_use_are_reported_and_unchanged(old, new, file):
    port = persistent_port(Home(old), "etcd")
    with socket.create_server(("127.0.0.1", port)):
        assert f"First free the ports that the home uses: {port}." in move(old, new, file)
    assert persistent_port(Home(new), "etcd") == port


def test_no_backup_of_a_link_that_leaves_the_home(old, file, folder):
    (old / ENGINE / "member-1/away").symlink_to(put(folder, "private"))
    assert "outside the home, which a backup would lack" in expect_refusal("backup", old, file)


def test_no_backup_of_a_stack_that_is_about_to_start(old, file):
    with lock_home(Home(old)):
        assert "Wait until it is ready" in expect_refusal("backup", old, file)


def test_no_backup_of_databases_that_run_without_the_controller(old, file):
    Supervisor(Home(old))  # Makes the folders that every home with running databases has.
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as survivor:
        with Home(old).locked_state() as state:
            state["supervisor.session"] = [survivor.pid, psutil.Process(survivor.pid).create_time()]
        assert "controller does not" in expect_refusal("backup", old, file)


def test_no_backup_of_files_that_change_meanwhile(old, file, monkeypatch):
    def write_and_meddle(*arguments, write=archive.write):
        write(*arguments)
        put(old, SEGMENT, "more wal")

    monkeypatch.setattr(create.archive, "write", write_and_meddle)
    assert f"{SEGMENT} changed meanwhile" in expect_refusal("backup", old, file)


def test_no_backup_of_nothing_over_a_file_or_into_the_home(old, new, backup_file):
    before = backup_file.read_bytes()
    assert "no installation" in expect_refusal("backup", new, backup_file.with_name("other"))
    assert "exists already" in expect_refusal("backup", old, backup_file)
    assert "inside the home" in expect_refusal("backup", old, old / "all.tar.gz")
    assert backup_file.read_bytes() == before


def test_a_restore_replaces_nothing(old, backup_file):
    put(old, SEGMENT, "newer")
    assert "is not empty" in expect_refusal("restore", old, backup_file)
    assert (old / SEGMENT).read_text() == "newer"


def test_a_file_cut_anywhere_is_refused(new, backup_file):
    content = backup_file.read_bytes()
    for length in (*range(20, len(content), len(content) // 12), len(content) - 1):
        backup_file.write_bytes(content[:length])
        assert "cut short" in expect_refusal("restore", new, backup_file), length


def test_a_changed_byte_anywhere_is_refused(new, backup_file):
    content = backup_file.read_bytes()
    for offset in (*range(20, len(content), len(content) // 12), len(content) - 1):
        backup_file.write_bytes(
            content[:offset] + bytes([content[offset] ^ 0x55]) + content[offset + 1 :]
        )
        assert str(backup_file) in expect_refusal("restore", new, backup_file), offset


@pytest.mark.parametrize(
    "content",
    [b"", b"some notes", gzip.compress(b"some notes" * 99)],
    ids=["empty", "text", "gzip"],
)
def test_another_kind_of_file_is_refused(new, file, content):
    file.write_bytes(content)
    assert "not a file that `chandlery backup` wrote" in expect_refusal("restore", new, file)


@contextmanager
def repacked(file):
    """Yields the archive's members with their bytes, then packs them again with any changes."""
    with tarfile.open(file) as tar:
        members = [
            [entry, tar.extractfile(entry).read() if entry.isfile() else b""] for entry in tar
        ]
    yield members
    with tarfile.open(file, "w:gz") as tar:
        for entry, content in members:
            entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))


def member(name, type_=tarfile.REGTYPE, link="", content=b""):
    info = tarfile.TarInfo(name)
    info.type, info.linkname = type_, link
    return [info, content]


def segment_in(members):
    return next(entry for entry in members if entry[0].name.endswith(SEGMENT))


@pytest.mark.parametrize(
    "change",
    [
        lambda members: segment_in(members).__setitem__(1, b"WAL"),
        lambda members: setattr(segment_in(members)[0], "mode", 0o777),
        lambda members: members.remove(segment_in(members)),
        lambda members: members.insert(1, member("home/more")),
        lambda members: members.append(member("home/more")),
        lambda members: members.pop(),
    ],
)
def test_a_file_that_was_changed_and_packed_again_is_refused(new, backup_file, change):
    with repacked(backup_file) as members:
        change(members)
    assert "not as it was written" in expect_refusal("restore", new, backup_file)


def test_a_file_repacked_without_changes_is_restored(new, backup_file):
    with repacked(backup_file):
        pass
    succeed("restore", new, backup_file)


@pytest.mark.parametrize(
    ("added", "cause"),
    [
        ([member("home/../../../escaped")], "leads outside"),
        ([member("home/..", tarfile.DIRTYPE)], "leads outside"),
        ([member("{folder}/escaped")], "leads outside"),
        ([member("home/link", tarfile.SYMTYPE, "../..")], "leads outside"),
        ([member("home/link", tarfile.SYMTYPE, "{folder}")], "leads outside"),
        ([member("home/state/link", tarfile.SYMTYPE, "up/..")], "leads outside"),
        ([member("home/link", tarfile.SYMTYPE, "state"), member("home/link/x")], "leads outside"),
        ([member("home/link", tarfile.SYMTYPE, "x"), member("home/link")], "cannot be made"),
        ([member("home/link", tarfile.LNKTYPE, "../../all.tar.gz")], "is not a file, folder"),
        ([member("home/pipe", tarfile.FIFOTYPE)], "is not a file, folder"),
        ([member("home/big", content=bytes(2**20))], "more than its header says"),
    ],
)
def test_a_member_that_does_not_belong_is_refused(new, backup_file, folder, added, cause):
    with repacked(backup_file) as members:
        for entry, content in added:
            name, link = (text.format(folder=folder) for text in (entry.name, entry.linkname))
            members.insert(-1, member(name, entry.type, link, content))
    assert cause in expect_refusal("restore", new, backup_file)


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ({"format": FORMAT_VERSION + 1}, "written by a newer Chandlery"),
        ({"format": FORMAT_VERSION}, "its header cannot be read"),
        ({"format": FORMAT_VERSION, "home": "/old", "size_bytes": 2**62}, "The home needs"),
    ],
)
def test_a_bad_header_is_refused(new, backup_file, header, cause):
    with repacked(backup_file) as members:
        members[0][1] = json.dumps(header).encode()
    assert cause in expect_refusal("restore", new, backup_file)
