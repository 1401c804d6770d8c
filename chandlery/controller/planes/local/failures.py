"""Why a member of an engine on the local plane fails to run."""

import shutil

from chandlery.contract.quantities import MIB
from chandlery.contract.reasons import Reason
from chandlery.controller.planes.failures import (
    MemberFailure,
    failure,
    killed_for_memory,
    recognise,
)
from chandlery.controller.planes.local.layout import Layout, member_part
from chandlery.controller.planes.local.server import cause_in

# supervisord starts a member again at once, and it may run for minutes before it dies again.
_RECENT_SECONDS = 300
# An engine that aborts prints a long report after the cause.
_LAST_LINES, _LAST_LINES_OF_AN_ABORT = 40, 600
_LEAST_FREE_BYTES = MIB


def of_program(
    layout: Layout, ordinal: int, within_seconds: int = _RECENT_SECONDS
) -> MemberFailure | None:
    """For a member that does not answer. None unless its program has crashed in those seconds."""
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
        return killed_for_memory(member, confirmed=False)
    count = _LAST_LINES_OF_AN_ABORT if how.startswith("terminated by") else _LAST_LINES
    log = "\n".join(layout.plane.read_log(layout.engine.id, part).splitlines()[-count:])
    return (
        of_disk(layout, ordinal)
        or recognise(member, log)
        or failure(Reason.START_FAILED, member, cause_in(log))
    )


def of_disk(layout: Layout, ordinal: int) -> MemberFailure | None:
    """The log may be on the same disk, and then cannot say that it is full."""
    if shutil.disk_usage(layout.root).free < _LEAST_FREE_BYTES:
        return failure(Reason.DISK_FULL, layout.member_name(ordinal))
    return None
