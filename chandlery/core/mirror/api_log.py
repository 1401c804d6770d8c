"""Copies the API server's audit log into ours: only it knows who used kubectl, and was refused."""

import json
import logging
import threading
from datetime import UTC, datetime
from http import HTTPStatus
from itertools import islice
from pathlib import Path

from django.db import DatabaseError, connection, transaction

from chandlery.contract.kinds import TenantRegistry
from chandlery.contract.meta import Json, value_at
from chandlery.contract.names import GROUP, Annotation
from chandlery.contract.reasons import Reason
from chandlery.core.audit.models import Event
from chandlery.core.audit.queries import CANCEL, CONSENT, DECIDE, RESCHEDULE

_READS = {"get", "list", "watch"}
_GROUPS = (GROUP, TenantRegistry.API.group)
_BATCH = 100
_AFTER_BODIES = b'"requestReceivedTimestamp":'
_SUBJECTS = {
    "managedservices": "service",
    "serviceoperations": "operation",
    "servicebindings": "binding",
    "servicecredentialpolicies": "policy",
    "serviceusers": "login",
    "deletedservices": "remains",
    "clusterservicebrokers": "broker",
    "servicebrokers": "broker",
    "brokerpresets": "preset",
    "changefreezes": "freeze",
    "tenantregistries": "registry",
    "tenanttemplates": "template",
    "tenants": "tenant",
    "secrets": "secret",
}
# Named as the console's commands are, so that one search finds both.
_MEANINGS = {
    Annotation.APPROVED: DECIDE,
    Annotation.REJECTED: DECIDE,
    Annotation.DECIDED_AGAIN: DECIDE,
    Annotation.CANCEL: CANCEL,
    Annotation.RUN_AT: RESCHEDULE,
    Annotation.CONSENT: CONSENT,
    Annotation.ADOPT_CATALOG: "service.adopt-catalog",
    Annotation.DRILL: "service.drill",
    Annotation.CLEAR_FROZEN: "service.clear-frozen",
    Annotation.DEPROVISION: "service.delete",
    Annotation.ABANDON: "service.abandon",
    Annotation.CONFIRM_REMOVALS: "registry.confirm-removals",
    Annotation.SYNC: "registry.sync",
}
_SETTLEMENTS = (
    ((Annotation.APPROVED, Annotation.REJECTED), Annotation.DECIDED_BY, DECIDE),
    ((Annotation.CANCEL,), Annotation.CANCELLED_BY, CANCEL),
)

log = logging.getLogger(__name__)


class LogFolder:
    """Files are known by inode, since rotating renames them. A line read twice records nothing."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._offsets: dict[int, int] = {}

    def follow(self, stop: threading.Event) -> None:
        while not stop.wait(0.25):
            try:
                self.read_new_lines()
            except (OSError, DatabaseError) as error:
                log.warning("The API server's audit log: %s", error)
                connection.close_if_unusable_or_obsolete()

    def read_new_lines(self) -> None:
        files = {path.stat().st_ino: path for path in sorted(self._folder.glob("*.log"))}
        self._offsets = {inode: self._offsets.get(inode, 0) for inode in files}
        for inode, path in files.items():
            with path.open("rb") as file:
                file.seek(self._offsets[inode])
                # The last line may be half written.
                while lines := [each for each in islice(file, _BATCH) if each.endswith(b"\n")]:
                    if new := _unrecorded(lines):
                        _record(new)
                    self._offsets[inode] += sum(map(len, lines))
                    file.seek(self._offsets[inode])


def _unrecorded(lines: list[bytes]) -> list[bytes]:
    """Each start reads the whole log again, and must not keep other writers waiting meanwhile."""
    meant = [(event.transition, line) for line in lines if (event := _parsed(line))]
    recorded = Event.objects.filter(transition__in=[transition for transition, _ in meant])
    known = set(recorded.values_list("transition", flat=True))
    return [line for transition, line in meant if transition not in known]


@transaction.atomic
def _record(lines: list[bytes]) -> None:
    # One by one: what a line means may depend on the one before.
    for event in filter(None, map(_parsed, lines)):
        Event.objects.bulk_create([event], ignore_conflicts=True)


def _parsed(line: bytes) -> Event | None:
    try:
        return _as_event(_read(line))
    # Such as one cut short by a crash.
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError):
        log.warning("Skipped a damaged line of the API server's audit log.")
        return None


def _read(line: bytes) -> Json:
    try:
        entry: Json = json.loads(line)
    except RecursionError:
        # A caller can nest a body deeper than we can read, but not hide behind it.
        head, tail = line.partition(b'"requestObject":')[0], line.rpartition(_AFTER_BODIES)[2]
        entry = json.loads(head + _AFTER_BODIES + tail)
    return entry


def _as_event(entry: Json) -> Event | None:
    about, answer, verb = entry["objectRef"], entry.get("responseStatus", {}), entry["verb"]
    code, resource = answer.get("code", HTTPStatus.OK), about["resource"]
    refused, secret = code >= HTTPStatus.BAD_REQUEST, resource == "secrets"
    idle_read = verb in _READS and code != HTTPStatus.FORBIDDEN and (refused or not secret)
    if idle_read or "dryRun=All" in entry["requestURI"]:
        return None
    stored = {} if refused else entry.get("responseObject", {})
    uid = value_at(stored, "metadata.uid") or value_at(stored, "details.uid") or ""
    settles = resource == "serviceoperations" and verb in ("patch", "update") and not refused
    meaning = _settled(entry, stored) if settles else _meaning(entry)
    detail = {"client": entry.get("userAgent", "").partition(" ")[0][:80]}
    if refused:
        message = answer.get("message", "").rpartition("denied request: ")[2]
        detail |= {"reason": answer.get("reason", str(code)), "message": message[:1000]}
    return Event(
        at=datetime.fromisoformat(entry["requestReceivedTimestamp"]).astimezone(UTC),
        request_id=entry["auditID"].replace("-", "")[:32],
        actor=entry["user"]["username"][:320],
        door=Event.Source.KUBECTL,
        action=(meaning or f"{_SUBJECTS.get(resource, resource)}.{verb}")[:64],
        outcome=Event.Outcome.REFUSED if refused else Event.Outcome.DONE,
        namespace=about.get("namespace", "")[:63],
        name=about.get("name", "")[:253],
        uid=uid,
        service_uid=uid
        if resource == "managedservices"
        else value_at(stored, "spec.serviceUID") or "",
        detail=detail,
        # A caller may choose their audit ID, but not the time.
        transition=f"{entry['auditID'][:64]}/{entry['requestReceivedTimestamp']}",
    )


def _meaning(entry: Json) -> str | None:
    """What a merge patch asked for."""
    given = value_at(entry, "requestObject.metadata.annotations")
    ours = entry["verb"] == "patch" and entry["objectRef"].get("apiGroup") in _GROUPS
    keys = given if ours and isinstance(given, dict) else {}
    return next((action for key, action in _MEANINGS.items() if keys.get(key)), None)


def _settled(entry: Json, stored: Json) -> str | None:
    """However it was written, the first write to leave a decision or a withdrawal made it."""
    found = value_at(stored, "metadata.annotations") or {}
    username = entry["user"]["username"]
    for marks, signature, action in _SETTLEMENTS:
        if any(each in found for each in marks) and found.get(signature, username) == username:
            earlier = Event.objects.filter(
                uid=stored["metadata"]["uid"], action=action, outcome=Event.Outcome.DONE
            )
            if not earlier.exists():
                return action
    asked = _meaning(entry)
    decided_again = asked == DECIDE and value_at(stored, "status.reason") == Reason.APPROVAL_LAPSED
    return asked if decided_again or asked in (RESCHEDULE, CONSENT) else None
