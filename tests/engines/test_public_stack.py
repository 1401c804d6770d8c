"""Every family on one stack with a public host, used from a second host."""

import os
import subprocess

import pytest

from chandlery.adapters import tools
from chandlery.adapters.home import Home
from chandlery.adapters.ports import persistent_port
from chandlery.controller.families.postgresql.local.releases import DEFAULT_TOOLS
from chandlery.controller.families.registry import FAMILIES
from tests.cli.test_second_host import URL, download_ca, public_ports
from tests.conformance.clients import CLASSES
from tests.conformance.conftest import ServiceUnderTest
from tests.helpers.database import Database
from tests.helpers.stack import FROM_CHECKOUT, clean_environment
from tests.helpers.tokens import demo_token
from tests.helpers.two_hosts import SERVER_NAME, STACK_TOOLS, two_hosts
from tests.helpers.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.long]

_ENGINE_TOOLS = [
    item for name in ("valkey", "mysql", "clickhouse") for item in FAMILIES[name].server.toolsets
]
_DUMP_STARTS = {
    "postgresql": b"PGDMP",
    "valkey": (b"REDIS", b"VALKEY"),
    "mysql": b"-- MySQL dump",
    "mariadb": (b"/*", b"-- MariaDB dump"),
    "clickhouse": b"PK",
}
# The other classes' plans do not offer Hibernate.
_HIBERNATING = ("postgresql", "valkey")
_DUMP_SESSIONS = "FROM pg_stat_activity WHERE application_name = 'pg_dump'"


@pytest.fixture(scope="module")
def hosts():
    with two_hosts((*STACK_TOOLS, *_ENGINE_TOOLS)) as joined:
        yield joined


@pytest.fixture(scope="module")
def stack(hosts):
    with hosts.stack() as running:
        yield running.start("--demo", "--public-host", SERVER_NAME)


@pytest.fixture(scope="module")
def chandlery(hosts, stack):
    """Runs the command on the second host, as the tenant."""
    folders = [str(toolset.prefix / "bin") for toolset in (DEFAULT_TOOLS, *_ENGINE_TOOLS)]
    environment = clean_environment(
        XDG_CONFIG_HOME=str(hosts.folder / "config"),
        CHANDLERY_PROJECT="acme-shop",
        PATH=":".join([os.environ["PATH"], *folders]),
    )

    def run(*arguments, **options):
        return hosts.client.run(*FROM_CHECKOUT, *arguments, env=environment, **options).stdout

    run("login", URL, "--ca-file", download_ca(hosts, stack), input=demo_token(stack, "tenant"))
    return run


def list_endpoint_ports(subject):
    endpoints = subject.status["endpoints"]
    return {address["port"] for endpoint in endpoints for address in endpoint["addresses"]}


@pytest.mark.parametrize("class_name", CLASSES)
def test_only_endpoints_are_public_and_only_while_the_service_runs(
    hosts, stack, chandlery, class_name
):
    if not all(map(tools.find_system_program, CLASSES[class_name][1].needs)):
        pytest.skip(f"This system has no {class_name}. scripts/test installs it on Debian.")
    own = {8443, persistent_port(Home(stack.home), "kube-apiserver")}

    def test():
        subject = ServiceUnderTest(stack, class_name)
        try:
            assert public_ports(hosts) == own | list_endpoint_ports(subject)
            assert hosts.server.run(tools.find_system_program("ss"), "-Hlun").stdout == ""
            arguments = ("connect", subject.name, "--", *subject.client.read_arguments)
            eventually(lambda: "first" in chandlery(*arguments, input=""))
            chandlery("download", subject.name, "--file", dump := hosts.folder / subject.name)
            assert dump.read_bytes().startswith(_DUMP_STARTS[subject.family])

            if class_name in _HIBERNATING:
                subject.run("Hibernate")
                assert public_ports(hosts) == own
                subject.run("Resume")
            assert hosts.client.call(subject.client.read, subject.login) == ["first"]
        finally:
            subject.tenant.destroy(subject.service)
        assert public_ports(hosts) == own

    hosts.server.call(test)


def test_a_second_host_follows_a_failover_without_the_controller(hosts, stack):
    client = CLASSES["postgresql"][1]

    def test():
        people = stack.kubectl("tenant"), stack.kubectl("provider")
        database = Database(*people, plan="postgresql-production")
        [folder] = stack.files_of(database.service)
        primary = database.status["topology"]["primary"].rpartition("-")[2]

        def write():
            statement = "INSERT INTO kept VALUES ('after') RETURNING inet_server_port()"
            try:
                return hosts.client.call(client.value, database.login, statement)
            except client.errors:
                return None

        first = write()
        assert first
        stack.supervisor.signal("controller", "STOP")
        try:
            stack.supervisor.stop(f"{folder.name}.member-{primary}")
            eventually(lambda: write() not in (None, first))
        finally:
            stack.supervisor.signal("controller", "CONT")
            database.tenant.destroy(database.service)

    hosts.server.call(test)


def test_a_download_that_is_cut_short_fails_on_the_https_port(hosts, stack):
    token, ca_file = demo_token(stack, "tenant"), download_ca(hosts, stack)

    def cut_short(database, protocol):
        """Returns curl's exit status. It stalls on its pipe until the dump has been ended."""
        command = hosts.client.command(
            *("curl", "--silent", "--fail", protocol, "--cacert", ca_file, "--request", "POST"),
            *("--header", f"Authorization: Bearer {token}"),
            f"{URL}/api/v1/projects/acme-shop/services/{database.name}/download",
        )
        with subprocess.Popen(command, stdout=subprocess.PIPE) as curl:
            assert curl.stdout.read(5) == b"PGDMP"
            assert database.sql(f"SELECT pg_terminate_backend(pid) {_DUMP_SESSIONS}") == "t"
            curl.stdout.read()
        return curl.returncode

    def test():
        database = Database(stack.kubectl("tenant"), stack.kubectl("provider"))
        try:
            # About 60 MB that do not compress, which is more than the way there can hold.
            database.sql(
                "CREATE TABLE big AS SELECT gen_random_uuid() FROM generate_series(1, 3e6)"
            )
            # curl's statuses for a partial file, and for a stream that was reset.
            assert cut_short(database, "--http1.1") == 18
            assert cut_short(database, "--http2") == 92
        finally:
            database.tenant.destroy(database.service)

    hosts.server.call(test)
