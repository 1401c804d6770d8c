"""Why a member fails to run. Patroni outlives its PostgreSQL, so supervisord sees no failure."""

import re
from collections.abc import Mapping

from chandlery.contract.kinds.service_status import Member
from chandlery.contract.reasons import Reason
from chandlery.controller.families.postgresql.local.layout import Layout
from chandlery.controller.planes.failures import (
    MemberFailure,
    failure,
    killed_for_memory,
    recognise,
)
from chandlery.controller.planes.local import failures
from chandlery.controller.planes.local.layout import member_part

_STARTED = "database system is ready to accept"
_KILLED = "was terminated by signal 9"
# Without one of these, a FATAL may have ended only a client's session.
_FAILED = re.compile(r"ERROR: postmaster is not running|PANIC: |aborting startup")
_CAUSE = re.compile(
    r"^.*(?:FATAL: +(?!the database system is)|PANIC: |LOG: +invalid value).*", re.M
)


def first(layout: Layout, members: Mapping[int, Member]) -> MemberFailure | None:
    found = (_of_member(layout, each) for each, member in members.items() if not member.ready)
    return next(filter(None, found), None)


def _of_member(layout: Layout, ordinal: int) -> MemberFailure | None:
    member = layout.member_name(ordinal)
    # Patroni restarts PostgreSQL on purpose too, so an earlier crash of its own explains nothing.
    if found := failures.of_program(layout, ordinal, within_seconds=0) or failures.of_disk(
        layout, ordinal
    ):
        return found
    log = layout.plane.read_log(layout.engine.id, member_part(ordinal)).rpartition(_STARTED)[2]
    if _FAILED.search(log) and (causes := _CAUSE.findall(log)):
        return recognise(member, "\n".join(causes[-2:])) or failure(
            Reason.START_FAILED, member, causes[-1]
        )
    return killed_for_memory(member, confirmed=False) if _KILLED in log else None
