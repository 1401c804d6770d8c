"""PostgreSQL's settings for one engine: ours, from its size, and the tenant's over them."""

import json
import subprocess
import tempfile
from pathlib import Path

from adapters.files import as_account, make_folder, write_private
from contract.names import digest
from contract.quantities import MIB, parse_bytes, parse_millicores, show_bytes
from contract.rules.plans import major_of
from runtime.families.postgresql.local.layout import Layout
from runtime.families.postgresql.settings import RESTARTING, SHARED
from runtime.planes.interface import Engine

# Two settings that do nothing but show which values a member has. It reads the first only when it
# starts (and uses it only on Windows), and the second at each reload.
STARTED_WITH = "event_source"
RELOADED_WITH = "chandlery.settings"
_BLOCK_BYTES = 8192
_TRIAL_SECONDS = 20


def parameters(engine: Engine) -> dict[str, str]:
    shape = engine.configuration
    memory_mib, cores = parse_bytes(shape.memory) // MIB, parse_millicores(shape.cpu) // 1000
    values = {
        **{key: str(default) for key, (_, default, _) in SHARED.items()},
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
    at_start = {key: value for key, value in values.items() if key in RESTARTING}
    marks = {STARTED_WITH: at_start, RELOADED_WITH: values}
    return values | {
        key: f"r{digest(json.dumps(each, sort_keys=True))}" for key, each in marks.items()
    }


def problem(layout: Layout) -> str | None:
    """Has PostgreSQL itself read the settings and claim their memory, in an empty folder."""
    values, memory = parameters(layout.engine), parse_bytes(layout.engine.configuration.memory)
    for key, (least, _, most) in SHARED.items():
        if not least <= int(values[key]) <= most:
            return f"{key} must be between {least} and {most}."
    with tempfile.TemporaryDirectory(dir=make_folder(layout.root, 0o711), prefix="trial-") as name:
        folder, account = Path(name), layout.plane.account
        for each in (folder, folder / "pg_notify", folder / "pg_dynshmem"):
            make_folder(each, owner=account)
        write_private(
            folder / "PG_VERSION", major_of(layout.engine.configuration.engine_version), account
        )
        write_private(folder / "postgresql.conf", "", account)
        options = ["-D", name, *(f"--{key}={value}" for key, value in values.items())]
        trial = _postgres(layout, "-C", "shared_buffers", *options)
        if not trial.returncode and int(trial.stdout) * _BLOCK_BYTES > max(memory // 2, 16 * MIB):
            return f"shared_buffers can be at most half of memory: {show_bytes(memory // 2)}."
        if not trial.returncode:
            trial = _postgres(layout, "--check", *options)
    if not trial.returncode:
        return None
    said = trial.stderr.partition("FATAL:")[2].strip().partition("\n")[0]
    return f"PostgreSQL refuses it: {layout.plane.for_tenants(said)}."


def _postgres(layout: Layout, *arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [layout.tools.program("postgres"), *arguments],
        env={"LANG": "C.UTF-8"},
        cwd="/",
        **as_account(layout.plane.account),
        capture_output=True,
        text=True,
        timeout=_TRIAL_SECONDS,
        check=False,
    )
