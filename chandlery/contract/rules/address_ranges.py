"""Combines the address ranges that a provider and a tenant allow to connect to a service."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Network, collapse_addresses, ip_network

from chandlery.contract.meta import Json, get_path

ALLOWED_CIDRS_PATH = "expose.allowedCIDRs"
SERVER_ONLY = "the machine that Chandlery runs on, and no other"

AddressRange = IPv4Network | IPv6Network


@dataclass(frozen=True)
class AllowedRanges:
    ranges: list[AddressRange]
    """From where clients may connect, besides the server itself."""
    warning: str = ""
    """Which of the tenant's ranges the provider's make smaller or useless."""

    @property
    def description(self) -> str:
        """Completes the words "Reachable from"."""
        return f"{_join(self.ranges)}, and from the server itself" if self.ranges else SERVER_ONLY


def combine_ranges(provider: Sequence[str] | None, parameters: Json) -> AllowedRanges:
    """Returns the overlap of the provider's ranges and a service's, or all of the provider's if
    the service names none. `provider` is None on a server that has no public host."""
    requested = _parse(get_path(parameters, ALLOWED_CIDRS_PATH) or ())
    if provider is None:
        closed = "The allowed addresses have no effect: the server accepts no other machine."
        return AllowedRanges([], closed if requested else "")
    limits = _merge(_parse(provider))
    if not requested:
        return AllowedRanges(limits)
    ranges, warnings = [], []
    for wanted in requested:
        if any(_contains(limit, wanted) for limit in limits):
            ranges.append(wanted)
        elif inside := [limit for limit in limits if _contains(wanted, limit)]:
            ranges += inside
            warnings.append(f"Of {wanted}, only {_join(inside)} may connect.")
        else:
            warnings.append(f"{wanted} has no effect.")
    if warnings:
        allows = f"only {_join(limits)}" if limits else "no other machine"
        warnings.append(f"The provider allows {allows}.")
    return AllowedRanges(_merge(ranges), " ".join(warnings))


def _parse(cidrs: Iterable[str]) -> list[AddressRange]:
    """Parses ranges that have passed `CIDR_PATTERN`. 192.0.2.7/24 means 192.0.2.0/24."""
    return list(dict.fromkeys(ip_network(cidr, strict=False) for cidr in cidrs))


def _contains(outer: AddressRange, inner: AddressRange) -> bool:
    return inner.network_address in outer and inner.prefixlen >= outer.prefixlen


def _merge(ranges: Sequence[AddressRange]) -> list[AddressRange]:
    """Merges ranges that overlap or together form a larger one, and sorts them."""
    ipv4 = [item for item in ranges if isinstance(item, IPv4Network)]
    ipv6 = [item for item in ranges if isinstance(item, IPv6Network)]
    return [*collapse_addresses(ipv4), *collapse_addresses(ipv6)]


def _join(ranges: Iterable[AddressRange]) -> str:
    return ", ".join(map(str, ranges))
