"""Imports the API server's audit log, the only record of who used kubectl and who was refused."""

import json
import logging
import threading
from datetime import UTC, datetime
from http import HTTPStatus
from itertools import islice
from pathlib import Path

from django.db import DatabaseError, connection, transaction

from chandlery.contract.kinds import TenantRegistry
from chandlery.contract.meta import Json, get_path
from chandlery.contract.names import GROUP, Annotation
from chandlery.contract.reasons import Reason
from chandlery.core.audit.models import AuditEvent
from chandlery.core.audit.queries import (
    CANCEL_ACTION,
    CONSENT_ACTION,
    DECIDE_ACTION,
    RESCHEDULE_ACTION,
)

_READ_VERBS = {"get", "list", "watch"}
_API_GROUPS = (GROUP, TenantRegistry.API.group)
_BATCH_SIZE = 100
_KEY_AFTER_BODIES = b'"requestReceivedTimestamp":'
_SUBJECT_BY_RESOURCE = {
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
# The same action names as the console's, so that one search finds both.
_ACTION_BY_ANNOTATION = {
    Annotation.APPROVED: DECIDE_ACTION,
    Annotation.REJECTED: DECIDE_ACTION,
    Annotation.DECIDED_AGAIN: DECIDE_ACTION,
    Annotation.CANCEL: CANCEL_ACTION,
    Annotation.RUN_AT: RESCHEDULE_ACTION,
    Annotation.CONSENT: CONSENT_ACTION,
    Annotation.ADOPT_CATALOG: "service.adopt-catalog",
    Annotation.DRILL: "service.drill",
    Annotation.CLEAN_UP: "service.clean-up",
    Annotation.CLEAR_FROZEN: "service.clear-frozen",
    Annotation.DEPROVISION: "service.delete",
    Annotation.ABANDON: "service.abandon",
    Annotation.CONFIRM_REMOVALS: "registry.confirm-removals",
    Annotation.SYNC: "registry.sync",
}
_DECISION_ANNOTATIONS = (
    ((Annotation.APPROVED, Annotation.REJECTED), Annotation.DECIDED_BY, DECIDE_ACTION),
    ((Annotation.CANCEL,), Annotation.CANCELLED_BY, CANCEL_ACTION),
)

log = logging.getLogger(__name__)


class ApiAuditLogReader:
    """Tails the log files, by inode since rotation renames them. Rereading a line is harmless."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._offsets: dict[int, int] = {}

    def follow(self, stop: threading.Event) -> None:
        while not stop.wait(0.25):
            try:
                self.read_new_lines()
            except (OSError, DatabaseError) as error:
                log.warning("Cannot import the API server's audit log: %s", error)
                connection.close_if_unusable_or_obsolete()

    def read_new_lines(self) -> None:
        files = {path.stat().st_ino: path for path in sorted(self._folder.glob("*.log"))}
        self._offsets = {inode: self._offsets.get(inode, 0) for inode in files}
        for inode, path in files.items():
            with path.open("rb") as file:
                file.seek(self._offsets[inode])
                # The last line may be half written.
                while lines := [line for line in islice(file, _BATCH_SIZE) if line.endswith(b"\n")]:
                    if new := _filter_unrecorded(lines):
                        _record_lines(new)
                    self._offsets[inode] += sum(map(len, lines))
                    file.seek(self._offsets[inode])


def _filter_unrecorded(lines: list[bytes]) -> list[bytes]:
    """Drops recorded lines without taking a write lock, since each start rereads the whole log."""
    parsed = [(event.transition, line) for line in lines if (event := _parse_event(line))]
    recorded = AuditEvent.objects.filter(transition__in=[transition for transition, _ in parsed])
    known = set(recorded.values_list("transition", flat=True))
    return [line for transition, line in parsed if transition not in known]


@transaction.atomic
def _record_lines(lines: list[bytes]) -> None:
    # One by one: what a line means may depend on the one before.
    for event in filter(None, map(_parse_event, lines)):
        AuditEvent.objects.bulk_create([event], ignore_conflicts=True)


def _parse_event(line: bytes) -> AuditEvent | None:
    try:
        return _build_event(_parse_entry(line))
    # For example, a line that a crash cut short.
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError):
        log.warning("Skipped a damaged line of the API server's audit log.")
        return None


def _parse_entry(line: bytes) -> Json:
    try:
        entry: Json = json.loads(line)
    except RecursionError:
        # Skip the bodies, so that a caller cannot evade the audit by nesting one too deep.
        head, tail = line.partition(b'"requestObject":')[0], line.rpartition(_KEY_AFTER_BODIES)[2]
        entry = json.loads(head + _KEY_AFTER_BODIES + tail)
    return entry


def _build_event(entry: Json) -> AuditEvent | None:
    ref, response, verb = entry["objectRef"], entry.get("responseStatus", {}), entry["verb"]
    code, resource = response.get("code", HTTPStatus.OK), ref["resource"]
    refused, secret = code >= HTTPStatus.BAD_REQUEST, resource == "secrets"
    routine_read = verb in _READ_VERBS and code != HTTPStatus.FORBIDDEN and (refused or not secret)
    if routine_read or "dryRun=All" in entry["requestURI"]:
        return None
    stored = {} if refused else entry.get("responseObject", {})
    uid = get_path(stored, "metadata.uid") or get_path(stored, "details.uid") or ""
    owner_uid = get_path(stored, "spec.serviceUID") or ""
    may_decide = resource == "serviceoperations" and verb in ("patch", "update") and not refused
    action = _decision_action(entry, stored) if may_decide else _requested_action(entry)
    detail = {"client": entry.get("userAgent", "").partition(" ")[0][:80]}
    if refused:
        message = response.get("message", "").rpartition("denied request: ")[2]
        detail |= {"reason": response.get("reason", str(code)), "message": message[:1000]}
    return AuditEvent(
        at=datetime.fromisoformat(entry["requestReceivedTimestamp"]).astimezone(UTC),
        request_id=entry["auditID"].replace("-", "")[:32],
        actor=entry["user"]["username"][:320],
        source=AuditEvent.Source.KUBECTL,
        action=(action or f"{_SUBJECT_BY_RESOURCE.get(resource, resource)}.{verb}")[:64],
        outcome=AuditEvent.Outcome.REFUSED if refused else AuditEvent.Outcome.DONE,
        namespace=ref.get("namespace", "")[:63],
        name=ref.get("name", "")[:253],
        uid=uid,
        service_uid=uid if resource == "managedservices" else owner_uid,
        detail=detail,
        # A caller may choose their audit ID, but not the time.
        transition=f"{entry['auditID'][:64]}/{entry['requestReceivedTimestamp']}",
    )


def _requested_action(entry: Json) -> str | None:
    """Returns the action that a merge patch requests through its annotations, if any."""
    annotations = get_path(entry, "requestObject.metadata.annotations")
    ours = entry["verb"] == "patch" and entry["objectRef"].get("apiGroup") in _API_GROUPS
    keys = annotations if ours and isinstance(annotations, dict) else {}
    return next((action for key, action in _ACTION_BY_ANNOTATION.items() if keys.get(key)), None)


def _decision_action(entry: Json, stored: Json) -> str | None:
    """Returns the action of a write to an operation.

    The first write that leaves a decision or withdrawal counts as making it, whatever its form.
    """
    annotations = get_path(stored, "metadata.annotations") or {}
    username = entry["user"]["username"]
    for keys, author_key, action in _DECISION_ANNOTATIONS:
        if (
            any(key in annotations for key in keys)
            and annotations.get(author_key, username) == username
        ):
            earlier = AuditEvent.objects.filter(
                uid=stored["metadata"]["uid"], action=action, outcome=AuditEvent.Outcome.DONE
            )
            if not earlier.exists():
                return action
    requested = _requested_action(entry)
    decided_again = (
        requested == DECIDE_ACTION and get_path(stored, "status.reason") == Reason.APPROVAL_LAPSED
    )
    return requested if decided_again or requested in (RESCHEDULE_ACTION, CONSENT_ACTION) else None
