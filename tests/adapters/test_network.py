import socket

import pytest

from chandlery.adapters.home import Home
from chandlery.adapters.network import own_interfaces, own_networks, parse_public_host
from chandlery.contract.errors import ChandleryError
from tests.helpers import two_hosts as net


@pytest.mark.parametrize(
    ("text", "host"),
    [
        ("DB.Example.com.", "db.example.com"),
        ("db1", "db1"),
        ("xn--bcher-kva.example", "xn--bcher-kva.example"),
        ("192.0.2.10", "192.0.2.10"),
        ("2001:DB8:0::1", "2001:db8::1"),
        ("[2001:db8::1]", "2001:db8::1"),
        ("::ffff:192.0.2.10", "192.0.2.10"),
    ],
)
def test_a_public_host_is_normalized(text, host):
    assert parse_public_host(text) == host


@pytest.mark.parametrize(
    "text",
    [
        *("", " db", "db\n", "a..b", "-a", "a_b", "*.example.com", "bücher.example", "a;b"),
        *("https://db", "db:443", "db/x", "192.0.2", "192.0.2.010", "0x7f", "[192.0.2.1]"),
        *("a" * 64, "a." * 127 + "a"),
    ],
)
def test_a_malformed_public_host_is_refused(text):
    with pytest.raises(ChandleryError, match="is not a DNS name or an IP address"):
        parse_public_host(text)


@pytest.mark.parametrize(
    "text", ["localhost", "a.localhost", "127.0.0.2", "::", "fe80::1", "2001:db8::1%a", "224.0.0.1"]
)
def test_a_public_host_that_no_other_machine_can_use_is_refused(text):
    with pytest.raises(ChandleryError, match="Other machines cannot reach"):
        parse_public_host(text)


def test_a_home_keeps_its_public_host_until_it_is_cleared(tmp_path):
    assert Home(tmp_path).public_host is None
    Home(tmp_path).set_public_host("db.example.com")
    assert Home(tmp_path).public_host == "db.example.com"
    Home(tmp_path).set_public_host(None)
    assert Home(tmp_path).public_host is None


def test_own_addresses_leave_out_loopback_and_link_local():
    with net.two_hosts(toolsets=()) as hosts:
        interfaces, networks = hosts.server.call(own_interfaces), hosts.server.call(own_networks)
    count = 1 + hosts.has_ipv6
    assert list(map(str, interfaces)) == ["192.0.2.10/24", "2001:db8:1::10/64"][:count]
    assert list(map(str, networks)) == [net.SERVER_NETWORK, "2001:db8:1::/64"][:count]


def test_the_client_host_connects_from_inside_or_outside_the_servers_subnet():
    with (
        net.two_hosts(toolsets=()) as hosts,
        hosts.server.call(socket.create_server, (net.SERVER_ADDRESS, 5000)) as listener,
    ):

        def seen_as():
            with hosts.client.call(socket.create_connection, (net.SERVER_NAME, 5000), 10):
                connection, (address, _) = listener.accept()
                connection.close()
                return address

        with hosts.client_outside():
            assert seen_as() == net.OUTSIDE_ADDRESS
        assert seen_as() == net.INSIDE_ADDRESS
        assert hosts.server.listening() == {(net.SERVER_ADDRESS, 5000)}
