"""Loopback ports that a home picks once and then keeps."""

import random
import socket

from adapters.home import Home

LOOPBACK = "127.0.0.1"
# Below Linux's ephemeral range, where any outgoing connection could take a kept port.
_RANGE = range(20000, 32768)
_PREFIX = "port."


def is_free(port: int, host: str = LOOPBACK) -> bool:
    try:
        socket.create_server((host, port)).close()
    except OSError:
        return False
    return True


def kept_port(home: Home, name: str) -> int:
    with home.facts() as facts:
        if _PREFIX + name not in facts:
            taken = {port for key, port in facts.items() if key.startswith(_PREFIX)}
            candidates = random.SystemRandom().sample(_RANGE, 500)
            facts[_PREFIX + name] = next(p for p in candidates if p not in taken and is_free(p))
        return int(facts[_PREFIX + name])


def kept_ports(home: Home) -> dict[str, int]:
    with home.facts() as facts:
        return {k.removeprefix(_PREFIX): port for k, port in facts.items() if k.startswith(_PREFIX)}


def release_ports(home: Home, name_prefix: str) -> None:
    with home.facts() as facts:
        for key in [key for key in facts if key.startswith(_PREFIX + name_prefix)]:
            del facts[key]
