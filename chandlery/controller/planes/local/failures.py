"""Diagnoses why a member of an engine on the local plane fails to run."""

import os

from chandlery.contract.quantities import MIB
from chandlery.contract.reasons import Reason
from chandlery.controller.planes.failures import (
    MemberFailure,
    build_failure,
    diagnose_log,
    oom_kill_failure,
)
from chandlery.controller.planes.local import memory_kills
from chandlery.controller.planes.local.layout import EngineLayout, member_part
from chandlery.controller.planes.local.server import find_error_line

# supervisord starts a member again at once, and it may run for minutes before it dies again.
_RECENT_CRASH_SECONDS = 300
# An engine that aborts prints a long report after the cause.
_LOG_TAIL_LINES, _ABORT_LOG_TAIL_LINES = 40, 600
# PostgreSQL stops if it cannot add 16 MiB to its WAL, and then gives back what it got of them.
_MIN_FREE_BYTES = 32 * MIB


def diagnose_program(
    layout: EngineLayout, ordinal: int, within_seconds: int = _RECENT_CRASH_SECONDS
) -> MemberFailure | None:
    """Diagnoses an unreachable member. Returns None unless it crashed within those seconds."""
    supervisor, part = layout.plane.supervisor, member_part(ordinal)
    state, member = supervisor.state(layout.program_name(part)), layout.member_name(ordinal)
    if (
        not state
        or state.was_stopped
        or not (state.is_crashing or state.seconds_since_end < within_seconds)
    ):
        return None
    if state.is_crashing:
        layout.plane.retry_if_reconfigured(layout.engine, state.name)
    how = supervisor.last_exit_reason(state.name)
    if how == "exit status 0" and not state.is_crashing:
        return None
    if how == "terminated by SIGKILL":
        return diagnose_kill(layout, ordinal)
    count = _ABORT_LOG_TAIL_LINES if how.startswith("terminated by") else _LOG_TAIL_LINES
    log = "\n".join(layout.plane.read_log(layout.engine.id, part).splitlines()[-count:])
    return (
        diagnose_disk(layout, ordinal)
        or diagnose_log(member, log)
        or build_failure(Reason.START_FAILED, member, find_error_line(log))
    )


def diagnose_kill(layout: EngineLayout, ordinal: int) -> MemberFailure:
    """Explains a SIGKILL, which the member's cgroup may confirm as the kernel's."""
    confirmed = memory_kills.was_killed(layout, ordinal, _RECENT_CRASH_SECONDS)
    return oom_kill_failure(layout.member_name(ordinal), confirmed=confirmed)


def diagnose_disk(layout: EngineLayout, ordinal: int) -> MemberFailure | None:
    """Checks free space directly, since a log on a full disk cannot report it."""
    stats = os.statvfs(layout.root)
    lacks_inodes = stats.f_files and not stats.f_favail
    if lacks_inodes or stats.f_bavail * stats.f_frsize < _MIN_FREE_BYTES:
        return build_failure(Reason.DISK_FULL, layout.member_name(ordinal))
    return None
