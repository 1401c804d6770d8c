"""Builds a Cluster's settings, and checks them against known limits, as no dry run is possible."""

import re
from zoneinfo import available_timezones

from chandlery.contract.kinds.service_status import EffectiveConfiguration
from chandlery.controller.families.postgresql import sizing
from chandlery.controller.planes.kubernetes.objects import fingerprint

_KB, _BLOCK_BYTES, _MAX_INT = 1024, 8192, 2**31 - 1
_BYTES_PER_UNIT = {"B": 1, "kB": _KB, "MB": _KB**2, "GB": _KB**3, "TB": _KB**4}
_MICROSECONDS_PER_UNIT = {"us": 1, "ms": 10**3, "s": 10**6, "min": 6 * 10**7, "h": 36 * 10**8}
_UNITS = _BYTES_PER_UNIT | _MICROSECONDS_PER_UNIT | {"d": 24 * _MICROSECONDS_PER_UNIT["h"]}
# Each setting's own unit, and its range in that unit, as pg_settings gives them.
SETTING_RANGES = {
    "work_mem": (_KB, 64, _MAX_INT),
    "maintenance_work_mem": (_KB, 1024, _MAX_INT),
    "effective_cache_size": (_BLOCK_BYTES, 1, _MAX_INT),
    "shared_buffers": (_BLOCK_BYTES, 16, _MAX_INT // 2),
    "statement_timeout": (_UNITS["ms"], 0, _MAX_INT),
    "idle_in_transaction_session_timeout": (_UNITS["ms"], 0, _MAX_INT),
    "log_min_duration_statement": (_UNITS["ms"], -1, _MAX_INT),
    "archive_timeout": (_UNITS["s"], 0, _MAX_INT // 2),
}


def build_parameters(config: EffectiveConfiguration) -> dict[str, str]:
    # A pod that takes huge pages without having asked for them is killed.
    values = sizing.effective_settings(config) | {"huge_pages": "off"}
    # Without a unit, the operator reads megabytes where PostgreSQL reads blocks.
    blocks = _parse_in_unit(values["shared_buffers"], _BLOCK_BYTES)
    values["shared_buffers"] = f"{blocks * _BLOCK_BYTES // _KB}kB"
    return values | {sizing.FINGERPRINT_SETTING: f"r{fingerprint(values)}"}


def check_settings(config: EffectiveConfiguration) -> str | None:
    values = sizing.effective_settings(config)
    if values.get("huge_pages") == "on":
        return "huge_pages cannot be on: members have none."
    if values["timezone"] not in available_timezones():
        return f"There is no time zone {values['timezone']}."
    for key, (unit, low, high) in SETTING_RANGES.items():
        if key in values and not low <= _parse_in_unit(values[key], unit) <= high:
            return f"{values[key]} is outside the range that PostgreSQL has for {key}."
    buffers = _parse_in_unit(values["shared_buffers"], _BLOCK_BYTES) * _BLOCK_BYTES
    return sizing.check_count_ranges(values) or sizing.check_shared_buffers(config, buffers)


def _parse_in_unit(text: str, unit: int) -> int:
    match = re.fullmatch(r"(-?[0-9]+) ?([A-Za-z]*)", text)
    assert match, "The schema admits nothing else."
    # PostgreSQL reads a leading zero as octal.
    if re.fullmatch("0[0-9]+", match[1]):
        return -2
    return round(int(match[1]) * _UNITS.get(match[2], unit) / unit)
