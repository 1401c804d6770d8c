"""Builds the members' settings, and validates them in a dry run of PostgreSQL itself."""

import json
import subprocess
import tempfile
from pathlib import Path

from chandlery.adapters.files import make_folder, subprocess_user_options, write_private
from chandlery.contract.names import digest
from chandlery.contract.rules.plans import major_version
from chandlery.controller.families.postgresql import sizing
from chandlery.controller.families.postgresql.local.layout import PostgresqlLayout
from chandlery.controller.families.postgresql.settings import RESTART_SETTINGS
from chandlery.controller.planes.interface import Engine
from chandlery.controller.planes.local.plane import remove_tree

# Two settings that do nothing but show which values a member has. It reads the first only when it
# starts (and uses it only on Windows), and the second at each reload.
STARTUP_FINGERPRINT_SETTING = "event_source"
RELOAD_FINGERPRINT_SETTING = sizing.FINGERPRINT_SETTING
# Leaves as long again to reach the backup store, so that a lost server loses at most a minute.
_ARCHIVE_TIMEOUT = "30s"
_BLOCK_BYTES = 8192
_TRIAL_TIMEOUT_SECONDS = 20


def build_parameters(engine: Engine) -> dict[str, str]:
    values = sizing.effective_settings(engine.configuration)
    values["archive_timeout"] = engine.configuration.settings.get(
        "archive_timeout", _ARCHIVE_TIMEOUT
    )
    at_start = {key: value for key, value in values.items() if key in RESTART_SETTINGS}
    fingerprints = {STARTUP_FINGERPRINT_SETTING: at_start, RELOAD_FINGERPRINT_SETTING: values}
    return values | {
        key: f"r{digest(json.dumps(group, sort_keys=True))}" for key, group in fingerprints.items()
    }


def check_settings(layout: PostgresqlLayout) -> str | None:
    """Has PostgreSQL itself read the settings and claim their memory, in an empty folder."""
    values, config = build_parameters(layout.engine), layout.engine.configuration
    if problem := sizing.check_count_ranges(values):
        return problem
    for leftover in layout.root.glob("trial-*"):
        remove_tree(leftover)
    with tempfile.TemporaryDirectory(dir=make_folder(layout.root, 0o711), prefix="trial-") as name:
        folder, account = Path(name), layout.account
        for path in (folder, folder / "pg_notify", folder / "pg_dynshmem"):
            make_folder(path, owner=account)
        write_private(folder / "PG_VERSION", major_version(config.engine_version), account)
        write_private(folder / "postgresql.conf", "", account)
        options = ["-D", name, *(f"--{key}={value}" for key, value in values.items())]
        result = _run_postgres(layout, "-C", "shared_buffers", *options)
        if not result.returncode:
            if problem := sizing.check_shared_buffers(config, int(result.stdout) * _BLOCK_BYTES):
                return problem
            result = _run_postgres(layout, "--check", *options)
    if not result.returncode:
        return None
    cause = result.stderr.partition("FATAL:")[2].strip().partition("\n")[0]
    return f"PostgreSQL refuses the settings: {layout.plane.redact_paths(cause)}."


def _run_postgres(layout: PostgresqlLayout, *arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [layout.tools.program("postgres"), *arguments],
        env={"LANG": "C.UTF-8"},
        cwd="/",
        **subprocess_user_options(layout.account),
        capture_output=True,
        text=True,
        timeout=_TRIAL_TIMEOUT_SECONDS,
        check=False,
    )
