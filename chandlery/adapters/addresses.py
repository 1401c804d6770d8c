"""The SSRF guard: users may name only public addresses, or networks that the provider allows."""

import os
import socket
import time
from collections.abc import Iterable, Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from chandlery.contract.errors import ChandleryError

IpAddress = IPv4Address | IPv6Address
IpNetwork = IPv4Network | IPv6Network

# Variables that list the private networks which any user, or only a provider, may name.
ALLOWED_NETWORKS_VARIABLE, PROVIDER_NETWORKS_VARIABLE = (
    "CHANDLERY_ALLOWED_NETWORKS",
    "CHANDLERY_PROVIDER_NETWORKS",
)
_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
# Not public, though some releases of Python say that they are.
_NON_PUBLIC_NETWORKS = (
    ip_network("168.63.129.16/32"),  # Azure's host agent.
    ip_network("192.0.0.0/24"),
    ip_network("192.88.99.0/24"),
    ip_network("2001::/23"),  # Teredo, among others.
    ip_network("2002::/16"),  # 6to4, which tunnels to any IPv4 address.
    ip_network("3fff::/20"),
)


class AddressRefusedError(ChandleryError):
    reason = "AddressRefused"

    def __init__(self, host: str) -> None:
        # Never what a name resolved to, which would map the provider's network.
        super().__init__(
            f"{host} is a private address. Use a public one, or ask your provider to allow it."
        )


class HostUnreachableError(ChandleryError):
    """A host could not be reached. The message never repeats anything that the host sent."""

    reason = "Unreachable"


def parse_networks(cidrs: Iterable[str]) -> tuple[IpNetwork, ...]:
    return tuple(ip_network(cidr.strip()) for cidr in cidrs if cidr.strip())


def networks_from_environment(variable: str) -> tuple[IpNetwork, ...]:
    try:
        return parse_networks(os.environ.get(variable, "").split(","))
    except ValueError as error:
        raise ChandleryError(
            f"{variable} must list networks, such as 10.20.0.0/16,fd00::/8: {error}."
        ) from None


def is_permitted(address: IpAddress, allowed: Sequence[IpNetwork] = ()) -> bool:
    if isinstance(address, IPv6Address) and (address.ipv4_mapped or address in _NAT64):
        address = IPv4Address(address.packed[-4:])
    if any(address in network for network in allowed):
        return True
    if isinstance(address, IPv6Address) and address not in _GLOBAL_UNICAST:
        return False
    special = any(address in network for network in _NON_PUBLIC_NETWORKS)
    return address.is_global and not address.is_multicast and not special


def check_ip_literal(host: str, allowed: Sequence[IpNetwork]) -> None:
    """Refuses a private IP address at once. A host name is checked each time it is resolved."""
    try:
        address = ip_address(host)
    except ValueError:
        return
    if not is_permitted(address, allowed):
        raise AddressRefusedError(host)


def connect(host: str, port: int, allowed: Sequence[IpNetwork], seconds: float) -> socket.socket:
    """Resolves the name once and connects to a permitted address, which stops DNS rebinding."""
    deadline = time.monotonic() + seconds
    try:
        records = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise HostUnreachableError(f"The name {host} could not be found.") from None
    permitted = [record for record in records if is_permitted(ip_address(record[4][0]), allowed)]
    if not permitted:
        raise AddressRefusedError(host)
    cause = "timed out"
    for tried, (family, kind, protocol, _, address) in enumerate(permitted):
        if (left := deadline - time.monotonic()) <= 0:
            break
        connection = None
        try:
            connection = socket.socket(family, kind, protocol)
            # A dead first address must leave time for the next.
            connection.settimeout(left / min(2, len(permitted) - tried))
            connection.connect(address)
        except OSError as error:
            cause = (error.strerror or "timed out").lower()
            if connection:
                connection.close()
        else:
            connection.settimeout(seconds)
            return connection
    raise HostUnreachableError(f"Could not connect to {host}: {cause}.")
