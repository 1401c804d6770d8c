"""A tenant can narrow the provider's address ranges, and never reach outside them."""

import re
from ipaddress import ip_network

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chandlery.contract.kinds.data_plane import CIDR_PATTERN
from chandlery.contract.rules.address_ranges import SERVER_ONLY, combine_ranges
from chandlery.contract.rules.parameters import schema_problems
from chandlery.controller.families.registry import blueprints_for_driver

PROVIDER = ["10.0.0.0/16", "2001:db8::/48"]
LIMIT = "The provider allows only 10.0.0.0/16, 2001:db8::/48."
# Few addresses and any prefix length, so that ranges often overlap.
RANGES = st.lists(
    st.builds("10.0.0.{}/{}".format, st.integers(0, 15), st.integers(26, 32))
    | st.builds("::a00:{:x}/{}".format, st.integers(0, 15), st.integers(122, 128)),
    max_size=4,
)


def combine(provider, requested):
    return combine_ranges(provider, {"expose": {"allowedCIDRs": requested}})


@pytest.mark.parametrize(
    ("requested", "ranges", "warning"),
    [
        ([], PROVIDER, ""),
        (["10.0.3.9/24"], ["10.0.3.0/24"], ""),
        (["2001:DB8:0:7::/64"], ["2001:db8:0:7::/64"], ""),
        (["0.0.0.0/0"], ["10.0.0.0/16"], f"Of 0.0.0.0/0, only 10.0.0.0/16 may connect. {LIMIT}"),
        (["192.0.2.0/24"], [], f"192.0.2.0/24 has no effect. {LIMIT}"),
    ],
)
def test_ranges_hold_under_the_providers(requested, ranges, warning):
    allowed = combine(PROVIDER, requested)
    assert ([*map(str, allowed.ranges)], allowed.warning) == (ranges, warning)


def test_without_a_public_host_only_the_server_connects():
    assert (combine(None, []).description, combine(None, []).warning) == (SERVER_ONLY, "")
    assert combine(None, PROVIDER).ranges == []
    assert "have no effect" in combine(None, PROVIDER).warning


@given(RANGES, RANGES)
def test_exactly_the_addresses_that_both_allow_are_admitted(provider, requested):
    def addresses(ranges):
        return {address for cidr in ranges for address in ip_network(cidr, strict=False)}

    allowed = combine(provider, requested)
    assert addresses(allowed.ranges) == addresses(provider) & addresses(requested or provider)
    assert bool(allowed.warning) == (not addresses(requested) <= addresses(provider))


@given(st.from_regex(CIDR_PATTERN, fullmatch=True))
def test_whatever_the_pattern_accepts_is_a_range(cidr):
    assert ip_network(cidr, strict=False)


@given(st.lists(st.sampled_from(["0", "0", "a", "ffff"]), min_size=8, max_size=8))
def test_the_pattern_accepts_every_spelling_of_an_ipv6_range(groups):
    network = ip_network(":".join(groups))
    if not network.network_address.ipv4_mapped:
        assert re.fullmatch(CIDR_PATTERN, network.compressed)
        assert re.fullmatch(CIDR_PATTERN, network.exploded)


@pytest.mark.parametrize("family", blueprints_for_driver("local"))
@pytest.mark.parametrize(
    "text",
    ["office", "10.0.0.1", "10.0.0.0/33", "010.0.0.0/8", "1::2::3/64", "::/129", "::/0\n", "::/0;"],
)
def test_every_family_refuses_what_is_not_a_range(family, text):
    def problems(*ranges):
        schema = blueprints_for_driver("local")[family].parameters
        return list(schema_problems(schema, {"expose": {"allowedCIDRs": [*ranges]}}, "Refused"))

    assert problems(*PROVIDER, "::/0") == []
    [problem] = problems(text)
    assert problem.message.startswith("Write ranges such as 203.0.113.0/24")


def test_on_kubernetes_only_postgresql_offers_ranges():
    blueprints = blueprints_for_driver("kubernetes")
    offering = [
        name for name in blueprints if "expose" in blueprints[name].parameters["properties"]
    ]
    assert offering == ["postgresql"]
