"""Formats the option files of MySQL's and MariaDB's programs."""

from collections.abc import Mapping

from chandlery.contract.quantities import MIB, parse_bytes


def buffer_pool_size(memory: str) -> str:
    return f"{max(parse_bytes(memory) // MIB // 2, 32)}M"


def format_options(section: str, options: Mapping[str, object]) -> str:
    return f"[{section}]\n" + "".join(f'{key} = "{value}"\n' for key, value in options.items())
