"""PostgreSQL's settings for one engine: ours, from its size, and the tenant's over them."""

from chandlery.contract.kinds.service_status import EffectiveConfiguration
from chandlery.contract.quantities import MIB, format_bytes, parse_bytes, parse_millicores
from chandlery.controller.families.postgresql.settings import CLUSTER_WIDE_SETTINGS

FINGERPRINT_SETTING = "chandlery.settings"
"""It does nothing but show which values a member has read."""


def effective_settings(shape: EffectiveConfiguration) -> dict[str, str]:
    memory_mib, cores = parse_bytes(shape.memory) // MIB, parse_millicores(shape.cpu) // 1000
    return {
        **{key: str(default) for key, (_, default, _) in CLUSTER_WIDE_SETTINGS.items()},
        "shared_buffers": f"{max(memory_mib // 4, 16)}MB",
        "effective_cache_size": f"{max(memory_mib * 3 // 4, 16)}MB",
        "maintenance_work_mem": f"{min(max(memory_mib // 16, 1), 1024)}MB",
        "max_parallel_workers": str(min(cores, 1024)),
        "timezone": "UTC",
        "archive_timeout": "60s",
        # A lost replica must not make the primary fill its disk with WAL.
        "max_slot_wal_keep_size": f"{parse_bytes(shape.storage) // MIB // 4}MB",
        "max_wal_size": f"{min(max(parse_bytes(shape.storage) // MIB // 10, 32), 16384)}MB",
        **shape.settings,
    }


def check_count_ranges(values: dict[str, str]) -> str | None:
    for key, (least, _, most) in CLUSTER_WIDE_SETTINGS.items():
        if not least <= int(values[key]) <= most:
            return f"{key} must be between {least} and {most}."
    return None


def check_shared_buffers(shape: EffectiveConfiguration, buffer_bytes: int) -> str | None:
    half = parse_bytes(shape.memory) // 2
    if buffer_bytes > max(half, 16 * MIB):
        return f"shared_buffers can be at most half of memory: {format_bytes(half)}."
    return None
