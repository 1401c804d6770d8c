"""Derives PostgreSQL's settings from an engine's size, and applies the tenant's on top."""

from chandlery.contract.kinds.service_status import EffectiveConfiguration
from chandlery.contract.quantities import MIB, format_bytes, parse_bytes, parse_millicores
from chandlery.controller.families.postgresql.settings import CLUSTER_WIDE_SETTINGS
from chandlery.controller.families.shared.schemas import find_range_problem

FINGERPRINT_SETTING = "chandlery.settings"
"""A setting with no effect, which shows which values a member has loaded."""


def effective_settings(config: EffectiveConfiguration) -> dict[str, str]:
    memory_mib, cores = parse_bytes(config.memory) // MIB, parse_millicores(config.cpu) // 1000
    return {
        **{key: str(default) for key, (_, default, _) in CLUSTER_WIDE_SETTINGS.items()},
        "shared_buffers": f"{max(memory_mib // 4, 16)}MB",
        "effective_cache_size": f"{max(memory_mib * 3 // 4, 16)}MB",
        "maintenance_work_mem": f"{min(max(memory_mib // 16, 1), 1024)}MB",
        "max_parallel_workers": str(min(cores, 1024)),
        "timezone": "UTC",
        "archive_timeout": "60s",
        # A lost replica must not make the primary fill its disk with WAL.
        "max_slot_wal_keep_size": f"{parse_bytes(config.storage) // MIB // 4}MB",
        "max_wal_size": f"{min(max(parse_bytes(config.storage) // MIB // 10, 32), 16384)}MB",
        **config.settings,
    }


def check_count_ranges(values: dict[str, str]) -> str | None:
    ranges = {key: (low, high) for key, (low, _, high) in CLUSTER_WIDE_SETTINGS.items()}
    return find_range_problem(values, ranges)


def check_shared_buffers(config: EffectiveConfiguration, buffer_bytes: int) -> str | None:
    half = parse_bytes(config.memory) // 2
    if buffer_bytes > max(half, 16 * MIB):
        return f"shared_buffers can be at most half of memory: {format_bytes(half)}."
    return None
