"""This machine as other machines see it: its public name, its addresses and its networks."""

import re
import socket
from ipaddress import IPv4Interface, IPv6Address, IPv6Interface, ip_address, ip_interface

import psutil

from chandlery.adapters.addresses import IpAddress, IpNetwork
from chandlery.contract.errors import ChandleryError

_DNS_LABEL = re.compile(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?")
# Browsers and resolvers read a name that ends in a number as an IPv4 address.
_NUMBER = re.compile(r"[0-9]+|0x[0-9a-f]*")
_MAX_NAME_LENGTH = 253


def parse_public_host(text: str) -> str:
    """Returns a DNS name in lower case or an IP address in its shortest form, without brackets.

    The result is safe to write into a URL, a certificate or a configuration file.
    """
    host = text.lower() if text.isascii() else ""
    try:
        address = ip_address(host[1:-1] if re.fullmatch(r"\[.*:.*\]", host) else host)
    except ValueError:
        host = host.removesuffix(".")
        labels = host.split(".")
        is_name = len(host) <= _MAX_NAME_LENGTH and all(map(_DNS_LABEL.fullmatch, labels))
        if not is_name or _NUMBER.fullmatch(labels[-1]):
            raise ChandleryError(
                f"--public-host {text!r} is not a DNS name or an IP address. Give one such as"
                " db.example.com or 192.0.2.10, in ASCII, with no scheme, port or path."
            ) from None
        is_reachable = labels[-1] != "localhost"
    else:
        if isinstance(address, IPv6Address) and address.ipv4_mapped:
            address = address.ipv4_mapped
        host, is_reachable = str(address), _is_reachable(address) and "%" not in host
    if not is_reachable:
        raise ChandleryError(
            f"Other machines cannot reach this one as {text!r}. Give --public-host the name or"
            " address that they use."
        )
    return host


def own_interfaces() -> list[IPv4Interface | IPv6Interface]:
    """Lists this machine's addresses, each with its network, but for loopback and link-local."""
    interfaces = []
    for entries in psutil.net_if_addrs().values():
        for entry in entries:
            if entry.family not in (socket.AF_INET, socket.AF_INET6):
                continue
            address = ip_address(entry.address)
            mask = ip_address(entry.netmask) if entry.netmask else None
            length = address.max_prefixlen if mask is None else int(mask).bit_count()
            if _is_reachable(address):
                interfaces.append(ip_interface(f"{address}/{length}"))
    return sorted(set(interfaces), key=lambda interface: (interface.version, interface.packed))


def own_networks() -> list[IpNetwork]:
    """Lists the networks of `own_interfaces`, each once."""
    return list(dict.fromkeys(interface.network for interface in own_interfaces()))


def wildcard_addresses() -> list[str]:
    """Returns the addresses to bind in order to listen everywhere: IPv6's too, if there is IPv6.

    The public host itself is not bound, since behind NAT it is no address of this machine.
    """
    ipv4 = "0.0.0.0"  # noqa: S104
    try:
        socket.socket(socket.AF_INET6).close()
    except OSError:
        return [ipv4]
    return [ipv4, "::"]


def _is_reachable(address: IpAddress) -> bool:
    return not (
        address.is_loopback
        or address.is_link_local
        or address.is_unspecified
        or address.is_multicast
        or str(address) == "255.255.255.255"
    )
