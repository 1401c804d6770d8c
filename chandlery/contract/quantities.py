"""Parses Kubernetes quantities exactly, and formats them for display."""

import math
import re
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache

KIB = 2**10
MIB = 2**20
GIB = 2**30

_BINARY_UNITS = {"Ei": 2**60, "Pi": 2**50, "Ti": 2**40, "Gi": GIB, "Mi": MIB, "Ki": KIB}
_POWERS_OF_TEN = {
    "n": -9,
    "u": -6,
    "m": -3,
    "": 0,
    "k": 3,
    "M": 6,
    "G": 9,
    "T": 12,
    "P": 15,
    "E": 18,
}
_DECIMAL_UNITS = {suffix: 10**power for suffix, power in _POWERS_OF_TEN.items() if power > 0}
_BYTE_UNITS = sorted((_BINARY_UNITS | _DECIMAL_UNITS).items(), key=lambda unit: -unit[1])
_QUANTITY = re.compile(
    r"\+?(?P<number>[0-9]{1,24}(?:\.[0-9]{0,24})?|\.[0-9]{1,24})"
    r"(?:[eE](?P<exponent>[+-]?[0-9]{1,2})|(?P<suffix>[KMGTPE]i|[numkMGTPE]?))"
)


class QuantityError(ValueError):
    pass


def _parse(quantity: str | int, examples: str) -> Fraction:
    match = _QUANTITY.fullmatch(str(quantity).strip())
    if match is None:
        raise QuantityError(f"“{str(quantity)[:40]}” is not a quantity. Write it like {examples}.")
    return _exact_value(match["number"], match["exponent"], match["suffix"])


# Exact arithmetic is slow, and every validation of a plan reads the same few sizes.
@lru_cache(1024)
def _exact_value(digits: str, exponent: str | None, suffix: str | None) -> Fraction:
    number = Fraction(Decimal(digits))
    if suffix in _BINARY_UNITS:
        return number * _BINARY_UNITS[suffix]
    return number * Fraction(10) ** (int(exponent or 0) or _POWERS_OF_TEN[suffix or ""])


def parse_bytes(quantity: str | int) -> int:
    """Parses a size, rounding up as Kubernetes does, which writes 0.6Gi as `644245094400m`."""
    return math.ceil(_parse(quantity, "512Mi or 10Gi"))


def parse_millicores(quantity: str | int) -> int:
    millicores = _parse(quantity, "500m or 2") * 1000
    if millicores.denominator != 1:
        raise QuantityError(f"“{quantity}” is not a whole number of millicores, such as 500m.")
    return int(millicores)


def bytes_quantity(size: int) -> str:
    """Writes the size exactly, in the largest unit that divides it: 64G, not 62500000Ki."""
    for suffix, unit in _BYTE_UNITS:
        if size >= unit and size % unit == 0:
            return f"{size // unit}{suffix}"
    return str(size)


def cpu_quantity(millicores: int) -> str:
    return f"{millicores}m" if millicores % 1000 else str(millicores // 1000)


def _format_decimal(number: float, places: int) -> str:
    return f"{number:.{places}f}".rstrip("0").rstrip(".")


def format_bytes(size: int) -> str:
    if size >= GIB // 2:
        return f"{_format_decimal(size / GIB, 2)} GiB"
    if size >= MIB:
        return f"{_format_decimal(size / MIB, 1)} MiB"
    return f"{_format_decimal(size / KIB, 1)} KiB" if size >= KIB else format_count(size, "byte")


def format_cpu(millicores: int) -> str:
    return f"{_format_decimal(millicores / 1000, 3)} vCPU"


def format_count(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def format_members(count: int) -> str:
    return format_count(count, "member")
