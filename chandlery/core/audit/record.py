"""Records commands in the audit log."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from uuid import uuid4

from chandlery.adapters.kube.results import WriteResult
from chandlery.contract.errors import ChandleryError
from chandlery.contract.meta import Json
from chandlery.contract.redaction import redact_spec
from chandlery.core.audit.models import AuditEvent


@dataclass(frozen=True)
class AuditOrigin:
    """Who acts, and from which source. All events of one request share its ID."""

    actor_name: str
    source: AuditEvent.Source
    request_id: str = field(default_factory=lambda: uuid4().hex)
    # The label of the API token in use, if any.
    token_label: str = ""
    dry_run: bool = False

    def build_event(self, action: str, namespace: str, name: str) -> AuditEvent:
        return AuditEvent(
            actor=self.actor_name,
            source=self.source,
            request_id=self.request_id,
            action=action,
            namespace=namespace,
            name=name,
            detail={"token": self.token_label} if self.token_label else {},
        )


@dataclass
class AuditEntry:
    """The details that a command adds to its audit event. Never put a secret in them."""

    uid: str = ""
    service_uid: str = ""
    detail: Json = field(default_factory=dict)

    def record_change(self, before: Json, after: Json) -> None:
        self.detail |= {"before": before, "after": after}

    def record_repeat(self, uid: str) -> None:
        """Records that the object was already as the command would have left it."""
        self.uid, self.detail["repeated"] = uid, True

    def record_write(self, result: WriteResult) -> WriteResult:
        summary = result.summary()
        self.detail.setdefault("writes", []).append(summary)
        self.uid = self.uid or summary["uid"]
        return result


@contextmanager
def audit_action(
    origin: AuditOrigin,
    action: str,
    namespace: str = "",
    name: str = "",
    *,
    organization: str = "",
    service_uid: str = "",
) -> Iterator[AuditEntry]:
    """Records one audit event, whether the block succeeds or fails. A dry run records none.

    An organization's admins can read the events of its namespaces, and those that name it.
    """
    entry, event = AuditEntry(service_uid=service_uid), origin.build_event(action, namespace, name)
    event.organization = organization
    try:
        yield entry
    except Exception as error:
        event.outcome = AuditEvent.Outcome.REFUSED
        if isinstance(error, ChandleryError):
            entry.detail |= {"reason": error.reason, "message": str(error)}
        else:
            entry.detail["reason"] = type(error).__name__
        raise
    finally:
        event.uid, event.service_uid = entry.uid, entry.service_uid
        specs = entry.detail.keys() & {"before", "after"}
        entry.detail |= {key: redact_spec(entry.detail[key]) for key in specs}
        event.detail = entry.detail | event.detail
        if not origin.dry_run:
            event.save()
