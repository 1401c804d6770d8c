"""The settings of a Cluster. No PostgreSQL is at hand to try them, so its limits are kept here."""

import re
from zoneinfo import available_timezones

from chandlery.contract.kinds.service_status import EffectiveConfiguration
from chandlery.controller.families.postgresql import sizing
from chandlery.controller.planes.kubernetes.objects import fingerprint

_KB, _BLOCK, _MOST = 1024, 8192, 2**31 - 1
_BYTES = {"B": 1, "kB": _KB, "MB": _KB**2, "GB": _KB**3, "TB": _KB**4}
_MICROSECONDS = {"us": 1, "ms": 10**3, "s": 10**6, "min": 6 * 10**7, "h": 36 * 10**8}
_UNITS = _BYTES | _MICROSECONDS | {"d": 24 * _MICROSECONDS["h"]}
# Each setting's own unit, and its range in that unit, as pg_settings gives them.
LIMITS = {
    "work_mem": (_KB, 64, _MOST),
    "maintenance_work_mem": (_KB, 1024, _MOST),
    "effective_cache_size": (_BLOCK, 1, _MOST),
    "shared_buffers": (_BLOCK, 16, _MOST // 2),
    "statement_timeout": (_UNITS["ms"], 0, _MOST),
    "idle_in_transaction_session_timeout": (_UNITS["ms"], 0, _MOST),
    "log_min_duration_statement": (_UNITS["ms"], -1, _MOST),
    "archive_timeout": (_UNITS["s"], 0, _MOST // 2),
}


def parameters(shape: EffectiveConfiguration) -> dict[str, str]:
    # A pod that takes huge pages without having asked for them is killed.
    values = sizing.settings_of(shape) | {"huge_pages": "off"}
    # Without a unit, the operator reads megabytes where PostgreSQL reads blocks.
    values["shared_buffers"] = f"{_in_unit(values['shared_buffers'], _BLOCK) * _BLOCK // _KB}kB"
    return values | {sizing.MARK_SETTING: f"r{fingerprint(values)}"}


def problem(shape: EffectiveConfiguration) -> str | None:
    values = sizing.settings_of(shape)
    if values.get("huge_pages") == "on":
        return "huge_pages cannot be on: members have none."
    if values["timezone"] not in available_timezones():
        return f"There is no time zone {values['timezone']}."
    for key, (unit, least, most) in LIMITS.items():
        if key in values and not least <= _in_unit(values[key], unit) <= most:
            return f"{values[key]} is outside the range that PostgreSQL has for {key}."
    buffers = _in_unit(values["shared_buffers"], _BLOCK) * _BLOCK
    return sizing.count_problem(values) or sizing.buffers_problem(shape, buffers)


def _in_unit(text: str, unit: int) -> int:
    match = re.fullmatch(r"(-?[0-9]+) ?([A-Za-z]*)", text)
    assert match, "The schema admits nothing else."
    # PostgreSQL reads a leading zero as octal.
    if re.fullmatch("0[0-9]+", match[1]):
        return -2
    return round(int(match[1]) * _UNITS.get(match[2], unit) / unit)
