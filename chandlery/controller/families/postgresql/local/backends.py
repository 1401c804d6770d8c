"""Signals PostgreSQL's processes directly.

A connection of ours shares a member's CPU limit with the tenant's sessions, so a tenant who keeps
many of them busy could starve it. A signal needs no connection.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from signal import SIGHUP

import psutil

from chandlery.controller.planes.local.layout import EngineLayout

# A session's title is `postgres: <cluster>: <role> <database> <address>(<port>) <activity>`.
_CLIENT = r" 127[.\d]+\(\d+\)"


def reload_members(layout: EngineLayout) -> None:
    for postmaster in _list_postmasters(layout):
        with suppress(psutil.Error):
            postmaster.send_signal(SIGHUP)


def end_sessions(layout: EngineLayout, kept_logins: Sequence[str]) -> None:
    """Does what `pg_terminate_backend` does, to the sessions of all other logins."""
    for postmaster in _list_postmasters(layout):
        with suppress(psutil.Error):
            for child in postmaster.children():
                with suppress(psutil.Error):
                    if is_other_session(" ".join(child.cmdline()).strip(), kept_logins):
                        child.terminate()


def is_other_session(title: str, kept_logins: Sequence[str]) -> bool:
    kept = "|".join(map(re.escape, kept_logins))
    own = rf"postgres: \S+: (walsender ({kept})|(walsender )?({kept}) \S+){_CLIENT}[^(]*"
    return bool(re.search(_CLIENT, title)) and not re.fullmatch(own, title)


def _list_postmasters(layout: EngineLayout) -> Iterator[psutil.Process]:
    owner = layout.account.uid if layout.account else os.geteuid()
    for pid_file in layout.root.glob("member-*/data/postmaster.pid"):
        with suppress(OSError, ValueError, psutil.Error):  # It has stopped.
            flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
            with os.fdopen(os.open(pid_file, flags), "rb") as file:
                process = psutil.Process(int(file.readline(20)))
            # The file is the engine's own, and may be left from a process that has died.
            if process.uids().real == owner and Path(process.cwd()).samefile(pid_file.parent):
                yield process
