"""One suite for every class. The tests share a service of each, and leave it running."""

import os
import re
import signal

import pytest

from chandlery.adapters import pki
from chandlery.adapters.home import Home
from chandlery.adapters.kube.reader import LiveReader
from chandlery.adapters.telemetry import TelemetryEndpoint
from chandlery.adapters.tools import tools_folder
from chandlery.cli.client.engine_client import run_client
from chandlery.contract.kinds import ManagedService
from chandlery.controller.families.registry import (
    FAMILIES,
    blueprints_for_driver,
    import_marker_module,
)
from tests.conformance import edge_case_data
from tests.conformance.clients import CLASSES
from tests.conformance.snippets import NEED_DOWNLOADS, PROGRAMS, SnippetRunner
from tests.helpers import manifests
from tests.helpers.kubectl import object_args
from tests.helpers.waiting import eventually

pytestmark = pytest.mark.slow


def fails(subject, act, *arguments):
    try:
        act(*arguments)
    except subject.client.errors:
        return True
    return False


def test_every_family_is_in_this_suite():
    assert {name.partition("-")[0] for name in CLASSES} == blueprints_for_driver("local").keys()


def test_it_delivers_its_keys_and_runs_the_version_that_it_shows(subject):
    client, login, status = subject.client, subject.login, subject.status
    assert (login.keys(), client.read(login)) == (client.keys, subject.words)
    known_as = {"valkey": "redis", "mariadb": "mysql"}.get(subject.family, subject.family)
    assert (login["type"], login["certificates"]) == (known_as, login["ca.crt"])
    actual = client.value(login, client.version).partition("-")[0]
    assert (
        status["engineDetails"]["version"]
        == status["effectiveConfiguration"]["engineVersion"]
        == actual
    )
    other_ca = pki.create_ca("another").certificate
    assert fails(subject, client.read, login | {"ca.crt": other_ca})
    import_marker_module(subject.family).write(login, "it's")
    assert import_marker_module(subject.family).read(login) == ["it's"]


@pytest.fixture(scope="module")
def snippet_runner(tmp_path_factory):
    return SnippetRunner(tmp_path_factory.mktemp("snippets"))


def _snippets():
    for class_name in CLASSES.keys() - {"valkey-ha"}:
        for snippet in FAMILIES[class_name].local_blueprint.snippets:
            long = snippet.title in NEED_DOWNLOADS or class_name not in ("valkey", "mariadb")
            if snippet.title != "Import and export":  # It has a test of its own.
                name, marks = f"{class_name}-{snippet.title}", [pytest.mark.long] * long
                yield pytest.param(class_name, snippet, id=name, marks=marks)


@pytest.mark.parametrize(("class_name", "snippet"), sorted(_snippets(), key=lambda case: case.id))
def test_a_snippet_works_as_copied_and_checks_the_certificate(
    get_subject, snippet_runner, class_name, snippet
):
    login = get_subject(class_name).login
    result = snippet_runner.run(class_name, snippet, login)
    assert (result.returncode, bool(result.stdout)) == (0, True), result.stderr
    assert snippet.title in PROGRAMS or re.search("333333|PONG", result.stdout), result.stderr
    other_ca = pki.create_ca("another").certificate
    refused = snippet_runner.run(class_name, snippet, login | {"ca.crt": other_ca})
    assert re.search("certif|ssl", refused.stderr, re.IGNORECASE), refused.stderr
    assert result.stdout.strip().splitlines()[-1] not in refused.stdout.splitlines()


def test_its_own_client_connects_and_checks_the_certificate(subject, monkeypatch, capfd):
    login, client = subject.login, subject.client
    tool_paths = (str(path) for path in tools_folder().glob(f"{subject.family}-*/bin"))
    monkeypatch.setenv("PATH", os.pathsep.join([*tool_paths, os.environ["PATH"]]))
    details = login | {"database": login.get("database") or login.get("dbname", "")}

    def reads(ca):
        connection = details | {"caCertificate": ca}
        code = run_client(subject.family, connection, login["password"], client.read_arguments)
        return code == 0, "first" in capfd.readouterr().out

    assert reads(login["ca.crt"]) == (True, True)
    assert reads(pki.create_ca("another").certificate) == (False, False)


def test_the_second_role_only_reads_and_neither_reaches_the_host(subject):
    client, canary = subject.client, subject.stack.folder / "canary"
    reader = subject.login_to(subject.service, client.roles[1])
    assert eventually(lambda: client.read(reader)) == subject.words
    assert fails(subject, client.write, reader, "never")
    canary.write_text("canary")
    canary.chmod(0o644)
    escaped = [
        statement
        for statement in client.escapes
        if not fails(subject, client.execute, subject.login, statement.format(canary))
    ]
    assert (escaped, client.read(subject.login)) == ([], subject.words)


def test_a_valid_setting_applies_and_an_invalid_one_changes_nothing(subject):
    (settings, query, expected), client = subject.client.setting, subject.client
    subject.run("UpdateParameters", parameters=settings)
    refused = subject.request("UpdateParameters", parameters=client.refused_setting)
    smuggled = {key: f"{value}\nport 1" for key, value in settings.items()}
    assert refused["reason"] == "PreflightFailed", refused
    assert subject.request("UpdateParameters", parameters=smuggled)["reason"] == "InvalidParameters"
    assert client.value(subject.login, query) == expected


def test_rotation_ends_the_old_password(subject):
    old = subject.login
    subject.run("RotateCredentials")
    subject.login = subject.tenant.secret(subject.binding)
    assert fails(subject, subject.client.read, old)
    subject.write("rotated")


def test_a_user_writes_then_only_reads_then_is_gone(subject):
    tenant, client = subject.tenant, subject.client
    user = tenant.create(manifests.user(subject.service, "etl", "ReadWrite"))
    if FAMILIES[subject.family].local_blueprint.usernames is None:
        tenant.until_reason(user, "Ready", "OperationNotSupported")
        return
    tenant.until_reason(user, "Ready", "CredentialDelivered")
    login = tenant.secret(user["metadata"]["name"])
    client.write(login, "user")
    subject.words = sorted([*subject.words, "user"])
    tenant.patch(user, {"spec": {"access": "ReadOnly"}})
    tenant.until(user, lambda stored: stored["status"]["access"] == "ReadOnly")
    assert fails(subject, client.write, login, "never")
    with client.session(login) as run:
        run(client.ping)
        tenant("delete", *object_args(user), "--timeout=90s")
        assert fails(subject, run, client.ping)
    assert (fails(subject, client.read, login), client.read(subject.login)) == (True, subject.words)


def test_it_has_its_metrics_and_a_log_without_passwords(subject):
    reader = LiveReader(None, lambda: TelemetryEndpoint.for_home(Home(subject.stack.home)), "")
    service = ManagedService.parse(subject.tenant.find(subject.service))
    replica_metrics = {"lag"} if len(service.status.topology.members) == 1 else set()
    expected = {
        metric.key for metric in FAMILIES[subject.family].local_blueprint.metrics
    } - replica_metrics

    def charted():
        return {
            key for key, chart in reader.metrics(service, "hour").charts.items() if chart.series
        }

    eventually(lambda: charted() == expected)
    assert reader.log(service, service.status.topology.primary, "").lines
    logs = "".join(
        path.read_text(errors="replace") for path in (subject.stack.home / "logs").glob("*")
    )
    assert subject.login["password"] not in logs + str(
        [process.info for process in subject.stack.processes()]
    )


def test_valkey_is_resized_as_it_runs_and_hibernates(get_subject):
    cache = get_subject("valkey")
    cache.run("Resize", memory="1Gi")
    assert cache.client.value(cache.login, "maxmemory") == str(768 * 2**20)
    cache.run("ExpandStorage", size="6Gi")
    cache.run("Hibernate")
    assert cache.stack.processes(cache.service["metadata"]["uid"]) == []
    cache.run("Resume")
    assert cache.client.read(cache.login) == cache.words


def test_mariadb_restarts_with_its_new_size(get_subject):
    database = get_subject("mariadb")
    database.run("Resize", memory="512Mi")
    assert database.client.value(database.login, "SELECT @@innodb_buffer_pool_size") == str(2**28)


@pytest.mark.long
def test_sentinel_promotes_a_replica_behind_the_same_port_without_the_controller(create_subject):
    cache = create_subject("valkey-ha")
    supervisor, uid = cache.stack.supervisor, cache.service["metadata"]["uid"]
    # They must start again from the files that they have rewritten.
    for name, program in supervisor.states().items():
        if f"{uid}.sentinel-" in name:
            os.kill(program.pid, signal.SIGKILL)
            log = supervisor.log_path(name)
            eventually(lambda log=log: log.read_text().count("+monitor") > 1)
    before = cache.client.value(cache.login, "run_id")
    [primary] = [
        program for name, program in supervisor.states().items() if name.endswith(f"{uid}.member-1")
    ]
    paused = [supervisor.states()["controller"].pid, primary.pid]
    for pid in paused:
        os.kill(pid, signal.SIGSTOP)
    try:
        eventually(lambda: not fails(cache, cache.client.execute, cache.login, "SET probe 1"))
        assert cache.client.value(cache.login, "run_id") != before
        cache.write("after-failover")
    finally:
        for pid in paused:
            os.kill(pid, signal.SIGCONT)
    cache.tenant.until(
        cache.service,
        lambda s: (
            s["status"]["phase"] == "Ready"
            and s["status"]["topology"]["primary"] != f"{cache.name}-1"
        ),
    )
    assert cache.client.read(cache.login) == cache.words


def test_a_backup_passes_its_drill_and_restores_into_a_new_service(subject):
    client = subject.client
    if subject.family in ("mysql", "mariadb"):
        # The default is checked here, since the statements below change it for good.
        assert client.value(subject.login, "SELECT @@character_set_database") == "utf8mb4"
    statements, queries = edge_case_data.BY_FAMILY.get(subject.family, ((), ()))
    if statements:
        client.execute(subject.login, *statements)
    backup, backed_up = subject.back_up(), subject.words
    subject.write("too-late")
    assert manifests.condition(subject.drill(), "RestoreProven")["reason"] == "DrillPassed"
    status, copy = subject.restore(backup, parameters=client.restore_parameters)
    assert status["phase"] == "Succeeded", status
    copy_login = subject.login_to(copy)
    assert client.read(copy_login) == backed_up
    assert copy_login["password"] != subject.login["password"]
    for query in queries:
        assert (rows := client.execute(subject.login, query))
        assert client.execute(copy_login, query) == rows
    subject.tenant.destroy(copy)


@pytest.mark.long
def test_an_endless_script_is_reported_and_stopped(get_subject):
    cache = get_subject("valkey")
    with cache.client.session(cache.login) as run:
        assert fails(cache, run, "EVAL redis.call('del','words')repeat--[[]]until(false) 0")
    cache.tenant.until(cache.service, lambda stored: "A script is running" in str(stored["status"]))
    [folder] = cache.stack.files_of(cache.service)
    (folder / "config" / "busy-1").write_text("1")
    cache.tenant.until_phase(cache.service, "Ready")
    assert cache.client.read(cache.login) == cache.words


def test_a_damaged_backup_is_not_restored(create_subject):
    """These engines share the check. PostgreSQL has its own check and its own test."""
    subject = create_subject("valkey")
    backup = subject.back_up()
    [folder] = subject.stack.files_of(subject.service, "backups")
    [snapshot] = folder.glob("*/dump.rdb")
    snapshot.write_bytes(snapshot.read_bytes()[:-9])
    status, empty = subject.restore(backup)
    assert "damaged" in status["message"]
    subject.tenant.destroy(empty)
