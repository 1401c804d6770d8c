"""Address helpers, and the loopback ports that a home picks once and then keeps."""

import secrets
import socket
from itertools import chain

from chandlery.adapters.home import Home
from chandlery.contract.errors import ChandleryError

LOOPBACK = "127.0.0.1"
# Below Linux's ephemeral range, where any outgoing connection could take a stored port.
_PORT_RANGE = range(20000, 32768)
_KEY_PREFIX = "port."
_LAST_PORT_KEY = "last-port"


def format_address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def get_address_family(host: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in host else socket.AF_INET


def is_port_free(port: int, host: str = LOOPBACK) -> bool:
    try:
        socket.create_server((host, port)).close()
    except OSError:
        return False
    return True


def persistent_port(home: Home, name: str) -> int:
    with home.locked_state() as state:
        if _KEY_PREFIX + name not in state:
            taken = {port for key, port in state.items() if key.startswith(_KEY_PREFIX)}
            # Consecutive from a random start: scattered ports would often hit a stopped home's.
            last = state.get(_LAST_PORT_KEY) or secrets.choice(_PORT_RANGE)
            candidates = chain(range(last + 1, _PORT_RANGE.stop), _PORT_RANGE)
            free = (port for port in candidates if port not in taken and is_port_free(port))
            if (chosen := next(free, None)) is None:
                raise ChandleryError(
                    f"No port from {_PORT_RANGE[0]} to {_PORT_RANGE[-1]} is free for {name}."
                    " Delete a service, or stop another program that listens there."
                )
            state[_KEY_PREFIX + name] = state[_LAST_PORT_KEY] = chosen
        return int(state[_KEY_PREFIX + name])


def persistent_ports(home: Home) -> dict[str, int]:
    with home.locked_state() as state:
        return {
            key.removeprefix(_KEY_PREFIX): port
            for key, port in state.items()
            if key.startswith(_KEY_PREFIX)
        }


def release_ports(home: Home, name_prefix: str) -> None:
    with home.locked_state() as state:
        for key in [key for key in state if key.startswith(_KEY_PREFIX + name_prefix)]:
            del state[key]
