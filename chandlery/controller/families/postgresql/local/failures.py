"""Diagnoses why a member fails. Patroni outlives its PostgreSQL, so supervisord sees no failure."""

import re
from collections.abc import Mapping

from chandlery.contract.kinds.service_status import Member
from chandlery.contract.reasons import Reason
from chandlery.controller.families.postgresql.local.layout import PostgresqlLayout
from chandlery.controller.planes.failures import (
    MemberFailure,
    build_failure,
    diagnose_log,
)
from chandlery.controller.planes.local import failures
from chandlery.controller.planes.local.layout import member_part

_STARTED_MESSAGE = "database system is ready to accept"
_KILLED_MESSAGE = "was terminated by signal 9"
# Without one of these, a FATAL may have ended only a client's session.
_FAILURE_PATTERN = re.compile(r"ERROR: postmaster is not running|PANIC: |aborting startup")
_CAUSE_PATTERN = re.compile(
    r"^.*(?:FATAL: +(?!the database system is)|PANIC: |LOG: +invalid value).*", re.M
)


def find_first_failure(
    layout: PostgresqlLayout, members: Mapping[int, Member]
) -> MemberFailure | None:
    results = (_diagnose_member(layout, n) for n, member in members.items() if not member.ready)
    return next(filter(None, results), None)


def _diagnose_member(layout: PostgresqlLayout, ordinal: int) -> MemberFailure | None:
    member = layout.member_name(ordinal)
    # Patroni restarts PostgreSQL on purpose too, so an earlier crash of its own explains nothing.
    failure = failures.diagnose_program(layout, ordinal, within_seconds=0)
    if failure := failure or failures.diagnose_disk(layout, ordinal):
        return failure
    log = layout.plane.read_log(layout.engine.id, member_part(ordinal))
    log = log.rpartition(_STARTED_MESSAGE)[2]
    if _FAILURE_PATTERN.search(log) and (causes := _CAUSE_PATTERN.findall(log)):
        return diagnose_log(member, "\n".join(causes[-2:])) or build_failure(
            Reason.START_FAILED, member, causes[-1]
        )
    return failures.diagnose_kill(layout, ordinal) if _KILLED_MESSAGE in log else None
