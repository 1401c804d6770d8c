"""A service's ports for other machines: an nginx that passes allowed clients on to loopback.

It is a program of its own, so that an address that cannot be bound disturbs neither the engine's
failover nor clients on this machine. It names each address, since a wildcard would collide with the
same port on loopback.
"""

import errno
import socket
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import cache
from ipaddress import ip_address

from chandlery.adapters.addresses import IpNetwork
from chandlery.adapters.home import Home
from chandlery.adapters.network import own_interfaces
from chandlery.adapters.ports import LOOPBACK, format_address, get_address_family
from chandlery.adapters.supervisor import Supervisor
from chandlery.adapters.tools import Toolset
from chandlery.contract.names import digest
from chandlery.controller.planes.interface import DriverError
from chandlery.controller.planes.local import nginx_proxy
from chandlery.controller.planes.local.layout import EngineLayout

PROGRAM_PART = "public"
REMOTE_CLIENT_ADDRESS = "127.0.0.2"
"""Where engines see other machines' clients come from, so they can refuse our own logins there."""
_CONFIG_FILE, _LOADED_FILE = "public.conf", "public.loaded"
_MAX_CLIENTS = 10_000
# No client has this address, and nginx refuses a configuration that names it.
_BROADCAST = "255.255.255.255/32"


def reconcile(
    layout: EngineLayout, tools: Toolset, ports: Collection[int], allowed: Sequence[IpNetwork]
) -> bool:
    """Runs the proxy, and returns whether it has started.

    Raises `DriverError` for a port that it cannot open, after it has opened all the others.
    """
    supervisor, name = layout.plane.supervisor, layout.program_name(PROGRAM_PART)
    state, addresses = supervisor.state(name), _list_addresses(layout.plane.public_host)
    alive = state is not None and not (state.is_crashing or state.has_ended)
    listeners, taken = _choose_listeners(
        addresses, ports, layout.read_config(_CONFIG_FILE) if alive else ""
    )
    run = layout.make_engine_folder(layout.root / PROGRAM_PART)
    stream = _format_stream(listeners, [*map(str, allowed), *addresses])
    config = nginx_proxy.format_config(tools, run, stream, _MAX_CLIENTS)
    file = layout.write_config(_CONFIG_FILE, config)
    # Recorded after the signal, so that a crash in between cannot leave a removed range in force.
    if layout.read_config(_LOADED_FILE) != (fingerprint := digest(config, 64)):
        if alive:
            supervisor.signal(name, "HUP")
        else:
            supervisor.stop(name)  # Cuts short supervisord's pause between starts.
        layout.write_config(_LOADED_FILE, fingerprint)
    supervisor.run(nginx_proxy.describe_program(layout, PROGRAM_PART, tools, run, file))
    if taken:
        raise DriverError(f"Another program has taken the service's address {taken[0]}.")
    if not listeners:
        raise DriverError("The server has no network address at which other machines can connect.")
    if state and state.is_crashing:
        cause = layout.plane.redact_paths(supervisor.last_log_line(name))
        raise DriverError(f"The proxy for other machines fails to start: {cause}")
    return state is not None and state.state == "RUNNING"


def stop(layout: EngineLayout) -> bool:
    """Closes the ports and their connections. Returns True once the proxy is gone."""
    config = layout.config_folder / _CONFIG_FILE
    if not config.exists():  # Most engines have never had one, and listing programs is expensive.
        return True
    if stopped := layout.plane.supervisor.stop_and_remove([layout.program_name(PROGRAM_PART)]):
        config.unlink()
    return stopped


def forget_all(home: Home) -> None:
    """Keeps supervisord from opening any port before the controller can close it."""
    Supervisor(home).forget(f".{PROGRAM_PART}")


def _list_addresses(public_host: str | None) -> list[str]:
    return [*(str(interface.ip) for interface in own_interfaces()), *_loopback_aliases(public_host)]


@cache
def _loopback_aliases(host: str | None) -> list[str]:
    """Returns the name's other loopback addresses. Debian gives a machine's own name 127.0.1.1."""
    with suppress(OSError):
        found = {str(entry[4][0]) for entry in socket.getaddrinfo(host, 0, socket.AF_INET)}
        return sorted(address for address in found - {LOOPBACK} if ip_address(address).is_loopback)
    return []


def _choose_listeners(
    addresses: Iterable[str], ports: Collection[int], running_config: str
) -> tuple[list[tuple[str, int]], list[str]]:
    """Returns what nginx can listen on, and what other programs hold.

    If one address failed, nginx would keep its whole old configuration, with the old ranges.
    """
    listeners, taken = [], []
    for address in addresses:
        for port in sorted(ports):
            try:
                if _format_listen(address, port) not in running_config:
                    family = get_address_family(address)
                    socket.create_server((address, port), family=family).close()
            except OSError as error:
                # A new IPv6 address is not available until its duplicate detection ends.
                if error.errno != errno.EADDRNOTAVAIL:
                    taken.append(format_address(address, port))
            else:
                listeners.append((address, port))
    return listeners, taken


def _format_listen(address: str, port: int) -> str:
    return f"listen {format_address(address, port)} so_keepalive=on;"


def _format_stream(listeners: Iterable[tuple[str, int]], sources: Iterable[str]) -> str:
    lines = [
        f"proxy_bind {REMOTE_CLIENT_ADDRESS};",
        *(f"allow {source};" for source in (*sources, LOOPBACK) if source != _BROADCAST),
        "deny all;",
        *(
            f"server {{ {_format_listen(address, port)} proxy_pass {LOOPBACK}:{port}; }}"
            for address, port in listeners
        ),
    ]
    return "".join(f"    {line}\n" for line in lines)
