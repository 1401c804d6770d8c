"""Diagnoses from an engine's log why one of its members fails to run."""

import re
from dataclasses import dataclass
from datetime import datetime

from chandlery.contract.reasons import Reason

_SUMMARIES = {
    Reason.DISK_FULL: "has no space left on its disk",
    Reason.OUT_OF_MEMORY: "cannot get the memory that it needs",
    Reason.SETTING_REFUSED: "refuses one of its settings",
    Reason.UNSCHEDULABLE: "has no node",
    Reason.START_FAILED: "fails to start",
}
# In this order, since a full disk or a lack of memory makes a setting look wrong too.
_LOG_PATTERNS = {
    Reason.DISK_FULL: re.compile(
        r"no space left|disk quota exceeded|disk (is )?full|low-disk space|enough (disk )?space"
        r"|err(no|or number):? 28\b",
        re.IGNORECASE,
    ),
    Reason.OUT_OF_MEMORY: re.compile(
        r"cannot allocate|failed to allocate|out of memory|bad_alloc|MemoryError|errno:? 12\b"
        r"|cannot map innodb_buffer_pool",
        re.IGNORECASE,
    ),
    Reason.SETTING_REFUSED: re.compile(
        r"invalid value for parameter|outside the valid range for parameter"
        r"|unrecognized configuration parameter|unknown (variable|setting|collation)"
        r"|error while setting value|is not valid for character set|CONFIG SET failed|^>>> '"
        r"|can't be set to the value of",
        re.IGNORECASE,
    ),
}
# Times and process IDs differ at every attempt, and would have the status rewritten each time.
_LOG_PREFIX = re.compile(
    r"^(\d+:[A-Z] \d+ \w+ \d+ [\d:.]+ . |[\d.:,TZ -]{19,})?"
    r"(.*(\] |<Error> ))?((FATAL|PANIC|ERROR): +|>>> )?"
)
# Support reads a service's status, and must not see a tenant's statements there.
_QUOTED_STATEMENT = re.compile(
    r"(^\t|\(in query|\b(statement|query|detail|context): ).*", re.IGNORECASE
)
_MAX_DETAIL_LENGTH = 200


@dataclass(frozen=True)
class MemberFailure:
    reason: Reason
    message: str


@dataclass(frozen=True)
class MemoryKill:
    """The kernel killed one of a member's processes for lack of memory."""

    member: str
    memory: str
    """The member's booked memory at the time."""
    noticed_at: datetime


def build_failure(reason: Reason, member: str, detail: str = "") -> MemberFailure:
    """Builds a failure from `detail`, the line in which the engine or Kubernetes gave the cause."""
    detail = _LOG_PREFIX.sub("", _QUOTED_STATEMENT.sub("", detail).strip(), count=1)[
        :_MAX_DETAIL_LENGTH
    ].rstrip(". ")
    return MemberFailure(reason, f"{member} {_SUMMARIES[reason]}{detail and ': '}{detail}.")


def oom_kill_failure(member: str, *, confirmed: bool) -> MemberFailure:
    """Builds an OOM kill's failure. Only Kubernetes or a cgroup can confirm who sent a SIGKILL."""
    how = "(OOMKilled)" if confirmed else "(SIGKILL), most likely"
    return MemberFailure(Reason.OUT_OF_MEMORY, f"{member} was killed {how} for lack of memory.")


def diagnose_log(member: str, log: str) -> MemberFailure | None:
    """Finds a cause that has a remedy in the end of a log, or in an error's text."""
    lines = [_QUOTED_STATEMENT.sub("", line) for line in reversed(log.splitlines())]
    for reason, pattern in _LOG_PATTERNS.items():
        if line := next(filter(pattern.search, lines), None):
            return build_failure(reason, member, line)
    return None
