"""Opens real engines to a second host through their drivers, with no cluster."""

import socket
import ssl
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import timedelta

import pytest

from chandlery.adapters import pki, tools
from chandlery.adapters.ports import LOOPBACK
from chandlery.contract.rules.address_ranges import combine_ranges
from chandlery.controller.families.postgresql.blueprint import REPLICATOR, SUPERUSER
from chandlery.controller.families.registry import FAMILIES
from chandlery.controller.planes.credentials import get_password
from chandlery.controller.planes.local.layout import REPLACED_CERTIFICATE_FILE
from chandlery.controller.planes.logins import ADMIN_LOGIN
from tests.conformance.clients import CLASSES
from tests.engines.remote import answers
from tests.helpers.certificates import age
from tests.helpers.local_services import LocalService, running_plane
from tests.helpers.two_hosts import (
    INSIDE_IPV6_ADDRESS,
    OUTSIDE_ADDRESS,
    SERVER_ADDRESS,
    SERVER_IPV6_ADDRESS,
    SERVER_NAME,
    SERVER_NETWORK,
    STACK_TOOLS,
    two_hosts,
)
from tests.helpers.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.long]

_POOLED = {"owner": "app", "readonlyRole": True, "pooler": {"enabled": True, "readOnly": True}}
_VALKEY = {"appendonly": "yes", "databases": 16}
# By class: its parameters, its members, and the controller's logins that must stay on the server.
_CASES = {
    "postgresql": ({"database": "app", **_POOLED}, 2, (SUPERUSER, REPLICATOR)),
    "valkey": (_VALKEY, 1, ()),
    "valkey-ha": (_VALKEY, 3, ()),
    "mysql": ({"database": "app"}, 1, (ADMIN_LOGIN,)),
    "mariadb": ({"database": "app"}, 1, (ADMIN_LOGIN,)),
    "clickhouse": ({"database": "app"}, 1, (ADMIN_LOGIN,)),
}


class ExposedService(LocalService):
    """Takes the reconciler's steps: renews, converges and publishes."""

    provider_ranges = (SERVER_NETWORK,)

    def observe(self):
        self.replace_secrets(self.driver.exposure.renew_certificates(self.engine.secrets))
        observed = super().observe()
        ranges = self.provider_ranges if self.plane.public_host else None
        allowed = combine_ranges(ranges, self.engine.configuration.parameters)
        published = self.driver.exposure.publish(self.engine, observed.endpoints, allowed)
        return replace(
            observed,
            endpoints=published.endpoints,
            pending_message=observed.pending_message or published.pending_message,
            endpoint_problem=published.problem,
        )

    def replace_secrets(self, secrets):
        self.engine = replace(self.engine, secrets={**self.engine.secrets, **secrets})

    def reloaded(self):
        eventually(lambda: not self.ready().layout.read_config(REPLACED_CERTIFICATE_FILE))
        self.ready()
        return [self.login(endpoint=index) for index in range(len(self.seen.endpoints))]


@contextmanager
def running(class_name):
    parameters, members, _ = _CASES[class_name]
    plan, client = CLASSES[class_name]
    with (
        running_plane() as plane,
        ExposedService(plane, plan, parameters, instances=members) as service,
    ):
        yield service.ready(), client


def on_two_hosts(class_name, test):
    if not all(map(tools.find_system_program, CLASSES[class_name][1].needs)):
        pytest.skip(f"This system has no {class_name}. scripts/test installs it on Debian.")
    family = FAMILIES[class_name.partition("-")[0]]
    with two_hosts(
        (*STACK_TOOLS, *(family.server.toolsets if family.server_class else ()))
    ) as hosts:

        def run():
            with running(class_name) as (service, client):
                test(hosts, service, client)

        hosts.server.call(run)


def logging_in_as(login, username, password):
    scheme, rest = login["uri"].partition("://")[0], login["uri"].rpartition("@")[2]
    return login | {"uri": f"{scheme}://{username}:{password}@{rest}"}


@pytest.mark.parametrize("class_name", _CASES)
def test_a_running_engine_opens_to_the_allowed_ranges_and_closes_again(class_name):
    def test(hosts, service, client):
        local, pid = service.login(), service.pid("member-1")
        assert {address for address, _ in hosts.server.listening()} == {LOOPBACK}

        service.plane.home.set_public_host(SERVER_NAME)
        logins = service.reloaded()
        assert service.seen.endpoint_problem is None
        for login in logins:
            assert (login["host"], login["ca.crt"]) == (SERVER_NAME, local["ca.crt"])
            assert answers(hosts.client, client, login), login["port"]
            with hosts.client_outside():
                assert not answers(hosts.client, client, login)
        assert answers(hosts.server, client, local)
        assert (service.pid("member-1") == pid) == (class_name != "clickhouse")
        ports = {address.port for item in service.seen.endpoints for address in item.addresses}
        assert {port for address, port in hosts.server.listening() if address != LOOPBACK} == ports

        for username in _CASES[class_name][2]:
            own = username, get_password(service.engine, username)
            assert not answers(hosts.client, client, logging_in_as(logins[0], *own))
            if username != REPLICATOR:
                assert answers(hosts.server, client, logging_in_as(local, *own))

        with open_session(hosts.client, client, logins[0]) as run:
            service.provider_ranges = [f"{OUTSIDE_ADDRESS}/32", "255.255.255.255/32"]
            service.ready()
            eventually(lambda: not answers(hosts.client, client, logins[0]))
            assert run(client.ping)
        with hosts.client_outside():
            eventually(lambda: answers(hosts.client, client, logins[0]))
        assert answers(hosts.server, client, logins[0])

        if hosts.has_ipv6:
            service.provider_ranges = [f"{INSIDE_IPV6_ADDRESS}/128"]
            service.plane.home.set_public_host(SERVER_IPV6_ADDRESS)
            login = service.reloaded()[0]
            assert f"@[{SERVER_IPV6_ADDRESS}]:" in login["uri"]
            eventually(lambda: answers(hosts.client, client, login))

        service.plane.home.set_public_host(None)
        assert service.reloaded()[0] == local
        assert {address for address, _ in hosts.server.listening()} == {LOOPBACK}

    on_two_hosts(class_name, test)


@contextmanager
def open_session(host, client, login):
    session = client.session(login)
    run = host.call(session.__enter__)
    try:
        assert host.call(run, client.ping)  # Some clients connect only now.
        yield run
    finally:
        session.__exit__(None, None, None)


def test_a_port_that_is_taken_is_reported_and_the_rest_still_follows_the_ranges():
    def test(hosts, service, client):
        port = int(service.login()["port"])
        service.plane.home.set_public_host(SERVER_NAME)
        with socket.create_server((SERVER_ADDRESS, port)):
            assert service.reloaded()
            assert service.seen.endpoint_problem == (
                f"Another program has taken the service's address {SERVER_ADDRESS}:{port}."
            )
        login = service.reloaded()[0]
        assert service.seen.endpoint_problem is None
        eventually(lambda: answers(hosts.client, client, login))

    on_two_hosts("valkey", test)


def test_the_name_works_on_a_server_that_resolves_it_to_loopback():
    def test(hosts, service, client):
        with (hosts.folder / "hosts").open("a") as hosts_file:
            hosts_file.write("127.0.1.1 debian.chandlery.test\n")
        service.plane.home.set_public_host("debian.chandlery.test")
        assert answers(hosts.server, client, service.reloaded()[0])

    on_two_hosts("valkey", test)


def served_certificate(service, port):
    """Returns the certificate that a port serves, however its protocol starts TLS."""
    with socket.create_connection((LOOPBACK, port), timeout=10) as plain:
        negotiation = service.seen.endpoints[0].tls.negotiation
        if negotiation == "postgres":
            plain.sendall(bytes.fromhex("0000000804d2162f"))
            plain.recv(1)
        elif negotiation == "mysql":
            plain.recv(1024)
            plain.sendall(bytes.fromhex("20000001 008a0000 00000001 21") + bytes(23))
        with service.layout.ssl_context().wrap_socket(plain, server_hostname="localhost") as tls:
            return pki.parse_certificate(ssl.DER_cert_to_PEM_cert(tls.getpeercert(True)))


@pytest.mark.parametrize("class_name", _CASES)
def test_certificates_renew_without_dropping_a_connection(class_name):
    def test(hosts, service, client):
        ports = [address.port for item in service.seen.endpoints for address in item.addresses]
        before, logins = service.engine.secrets, service.reloaded()

        def serves_the_new_one():
            new = pki.parse_certificate(service.engine.secrets["tls.crt"])
            return all(served_certificate(service, port) == new for port in ports)

        with ExitStack() as stack:
            runs = [stack.enter_context(open_session(hosts.server, client, e)) for e in logins]
            # The clients of ClickHouse and Valkey would reconnect without a word.
            pid = service.pid("member-1")
            aged = {name: age(before, name, timedelta(days=30)) for name in ("ca.crt", "tls.crt")}
            service.replace_secrets(aged)
            for _ in range(3):
                service.ready()
            assert all(service.engine.secrets[key] not in (aged[key], before[key]) for key in aged)
            if class_name != "clickhouse":
                eventually(lambda: service.ready() and serves_the_new_one())
            assert all(run(client.ping) for run in runs)
            assert service.pid("member-1") == pid
        service.reloaded()
        assert serves_the_new_one()
        assert service.seen.endpoint_problem is None
        assert all(answers(hosts.server, client, login) for login in logins)  # With the old CA.

    on_two_hosts(class_name, test)


def test_an_engine_whose_certificate_expired_while_chandlery_was_off_recovers():
    def test(hosts, service, client):
        login, secrets = service.login(), service.engine.secrets
        expired = age(secrets, "tls.crt", timedelta(days=-1))
        service.layout.write_config("tls.crt", expired)
        service.replace_secrets({"tls.crt": expired})
        pid = service.pid("member-1")
        service.plane.supervisor.signal(service.layout.program_name("member-1"), "TERM")
        eventually(lambda: service.pid("member-1") not in (0, pid))
        eventually(
            lambda: (
                service.plane.supervisor.state(service.layout.program_name("member-1")).state
                == "RUNNING"
            )
        )
        assert not answers(hosts.server, client, login)
        service.reloaded()
        assert answers(hosts.server, client, login)

    on_two_hosts("valkey", test)
