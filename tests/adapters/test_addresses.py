"""Checking an address is a pure function: nothing here opens a connection or looks up a name."""

from ipaddress import IPv6Address, ip_address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chandlery.adapters.addresses import (
    AddressRefusedError,
    check_ip_literal,
    is_permitted,
    parse_networks,
)

_NOT_PUBLIC = """
    0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.0.0.1 127.255.255.254 168.63.129.16 169.254.0.1
    172.16.0.1 172.31.255.255 192.0.0.192 192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1
    255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2001::1
    2001:db8::1 2002:a00:1:: fc00::1 fd12::1 fe80::1 fe80::1%lo fec0::1 ff02::1
"""
_PUBLIC = "11.0.0.1 172.32.0.1 100.128.0.1 2600::1 ::ffff:11.0.0.1 64:ff9b::11.0.0.1"


def test_only_public_addresses_are_permitted():
    everything = (_NOT_PUBLIC + _PUBLIC).split()
    assert [text for text in everything if is_permitted(ip_address(text))] == _PUBLIC.split()


@given(st.ip_addresses(v=4))
def test_an_ipv4_address_gains_nothing_by_an_ipv6_spelling(address):
    for spelling in (f"::ffff:{address}", f"64:ff9b::{address}"):
        assert is_permitted(IPv6Address(spelling)) == is_permitted(address)
    assert not is_permitted(IPv6Address(b"\x20\x02" + address.packed + bytes(10)))


def test_an_allowed_network_opens_itself_and_no_more():
    allowed = parse_networks(["10.20.0.0/16", " fd00::/64", ""])
    addresses = ["10.20.3.4", "::ffff:10.20.3.4", "fd00::5", "10.21.0.1", "fd01::5", "127.0.0.1"]
    assert [text for text in addresses if is_permitted(ip_address(text), allowed)] == addresses[:3]


def test_an_ip_literal_is_refused_at_once_and_a_hostname_is_checked_later():
    check_ip_literal("hooks.example", ())
    with pytest.raises(AddressRefusedError, match="ask your provider"):
        check_ip_literal("127.0.0.1", ())
