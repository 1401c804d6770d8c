"""The address at which Prometheus scrapes the embedded stack."""

import re
from collections.abc import Mapping

from chandlery.adapters.home import Home
from chandlery.adapters.ports import LOOPBACK, persistent_port
from chandlery.contract.errors import ChandleryError

VARIABLE = "CHANDLERY_METRICS_ADDRESS"
_PATTERN = re.compile(r"(?:\[(?P<ipv6>[0-9a-fA-F:.]+)\]|(?P<host>[\w.-]+)):(?P<port>[0-9]{1,5})")


def parse(variables: Mapping[str, str]) -> tuple[str, int] | None:
    if not (text := variables.get(VARIABLE, "").strip()):
        return None
    match = _PATTERN.fullmatch(text)
    if not (match and 0 < int(match["port"]) < 2**16):
        raise ChandleryError(
            f"{VARIABLE} must be an address and a port, such as {LOOPBACK}:9750, not “{text}”."
        )
    return match["ipv6"] or match["host"], int(match["port"])


def resolve(home: Home, variables: Mapping[str, str]) -> tuple[str, int]:
    return parse(variables) or (LOOPBACK, persistent_port(home, "metrics"))
