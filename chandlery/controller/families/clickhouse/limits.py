"""The limits on tenants' queries."""

from chandlery.contract.kinds.service_status import EffectiveConfiguration
from chandlery.contract.quantities import parse_bytes, parse_millicores

_MAX_QUERY_THREADS = 256


def default_limits(config: EffectiveConfiguration) -> dict[str, str]:
    return {
        "max_memory_usage": str(parse_bytes(config.memory) * 3 // 4),
        "max_threads": str(max(parse_millicores(config.cpu) // 1000, 1)),
    }


def find_limits_problem(config: EffectiveConfiguration) -> str | None:
    threads = int(config.settings.get("max_threads", 1))
    return (
        f"max_threads can be at most {_MAX_QUERY_THREADS}."
        if threads > _MAX_QUERY_THREADS
        else None
    )
