"""Installs and configures Barman, which is run as a program and never imported: it is GPL.

Each archive and each backup is the folder of a Barman server of its own. Barman runs in that
folder, and its configuration names no other, so the folder works wherever it is copied.
"""

import os
import pwd
from collections.abc import Mapping
from pathlib import Path

from chandlery.adapters.tools import Toolset
from chandlery.controller.families.postgresql.local import passwd
from chandlery.controller.families.postgresql.local.layout import PostgresqlLayout
from chandlery.controller.planes.local.plane import LocalPlane
from chandlery.controller.planes.local.stores.names import PARTS_FOLDER

# A wrapper script changes the options that Barman passes to each of these programs. The wrappers
# are installed with Barman, because on a backup disk mounted with noexec it would skip them.
_OPTION_EDITS = {
    # Barman has pg_basebackup leave out the WAL. The server then waits until it has archived that.
    "pg_basebackup": 'set -- "$@" --wal-method=fetch',
    # While commits wait for any replica at all, Barman would confirm them in a replica's place.
    "pg_receivewal": 'for x; do shift; [ "$x" = --synchronous ] || set -- "$@" "$x"; done',
}
_WRAPPERS_FOLDER = "wrappers"
# A wrapper drops the first entry of PATH, which is its own folder, to reach the real program.
_WRAPPERS = tuple(
    (
        f"{_WRAPPERS_FOLDER}/{program}/{program}",
        f'#!/bin/sh\n{edit}\nPATH=${{PATH#*:}}\nexec {program} "$@"\n',
    )
    for program, edit in _OPTION_EDITS.items()
)
# Apart from PostgreSQL's toolsets, so that a new Barman restarts no database.
TOOLS = Toolset(
    "barman",
    ("python=3.12", "pip", "psycopg2", "python-dateutil", "zstandard", "zstd", "rsync", "file"),
    ("barman==3.19.1",),
    scripts=_WRAPPERS,
)
SERVER = "service"
WORK_FOLDER = ".barman"
"""Holds what Barman needs only while it runs. The backup store leaves out such hidden names."""

_COMMON_SETTINGS = {
    "backup_directory": ".",
    "basebackups_directory": PARTS_FOLDER,
    "backup_method": "postgres",
    "compression": "zstd",
    "compression_level": "3",
    "conninfo": "dbname=postgres",
    "cloud_staging_directory": "/",  # It is never used, but Barman would create it in /tmp.
    "xlogdb_directory": WORK_FOLDER,
    "incoming_wals_directory": f"{WORK_FOLDER}/incoming",
    "streaming_wals_directory": f"{WORK_FOLDER}/streaming",
    "errors_directory": f"{WORK_FOLDER}/errors",
}


def ensure_installed(plane: LocalPlane) -> bool:
    """Returns whether Barman is installed, and starts its download if not."""
    return TOOLS.is_installed or plane.ensure_toolset(TOOLS)


def build_command() -> list[str]:
    return [str(TOOLS.program("python")), "-I", str(TOOLS.program("barman"))]


def get_wrappers_folder() -> Path:
    """Returns the folder that has one subfolder for each wrapped program."""
    return TOOLS.prefix / _WRAPPERS_FOLDER


def prepare_command(
    layout: PostgresqlLayout, purpose: str, settings: Mapping[str, str]
) -> list[str]:
    """Writes a configuration file, and returns the command that runs Barman with it."""
    return [*build_command(), "-c", str(write_config(layout, purpose, settings))]


def write_config(layout: PostgresqlLayout, purpose: str, settings: Mapping[str, str]) -> Path:
    sections = {
        "barman": {
            "barman_home": WORK_FOLDER,
            "barman_user": _get_user_name(layout),
            "log_level": "ERROR",
        },
        SERVER: {**_COMMON_SETTINGS, **settings},
    }
    lines = []
    for section, values in sections.items():
        lines += [f"[{section}]\n", *(f"{key} = {value}\n" for key, value in values.items())]
    return layout.write_config(f"barman-{purpose}.conf", "".join(lines))


def prepare_script(layout: PostgresqlLayout, script: str) -> list[str | Path]:
    """Returns the command that runs a script which imports `barman_script.py`."""
    return [*layout.script_command("barman_script.py"), layout.install_script(script)]


def extend_path(environment: Mapping[str, str]) -> dict[str, str]:
    """Adds the programs that Barman runs, after PostgreSQL's own."""
    return {**environment, "PATH": f"{environment['PATH']}:{TOOLS.prefix}/bin"}


def _get_user_name(layout: PostgresqlLayout) -> str:
    if (account := layout.account) is None:
        return pwd.getpwuid(os.geteuid()).pw_name
    return account.name if account.has_passwd_entry else passwd.USER_NAME
