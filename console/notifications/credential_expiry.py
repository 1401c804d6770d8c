"""Records an audit event when an API token or a kubeconfig is about to expire."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from chandlery.adapters.kube.direct_writer import TOKEN_LIFETIME_SECONDS
from chandlery.core.accounts.commands.users import KUBECONFIGS_NOT_REVOKED_MESSAGE
from chandlery.core.accounts.models import Token
from chandlery.core.accounts.queries import find_user_by_email
from chandlery.core.audit.models import AuditEvent
from console.notifications.access_messages import KUBECONFIG_EXPIRING_ACTION, TOKEN_EXPIRING_ACTION

_MAX_WARNING_PERIOD = timedelta(days=7)
_KUBECONFIG_LIFETIME = timedelta(seconds=TOKEN_LIFETIME_SECONDS)
_REVOCATION_ACTIONS = ("user.revoke-kubeconfigs", "user.deactivate", "user.reset-second-factor")


def record_warnings(now: datetime) -> None:
    due = [*_iter_token_warnings(now), *_iter_kubeconfig_warnings(now)]
    recorded = AuditEvent.objects.filter(transition__in=[event.transition for event in due])
    warned = set(recorded.values_list("transition", flat=True))
    events = [event for event in due if event.transition not in warned]
    AuditEvent.objects.bulk_create(events, ignore_conflicts=True)


def _is_warning_due(created_at: datetime, expires_at: datetime, now: datetime) -> bool:
    return expires_at - min(_MAX_WARNING_PERIOD, (expires_at - created_at) / 4) <= now < expires_at


def _iter_token_warnings(now: datetime) -> Iterator[AuditEvent]:
    expiring = Token.objects.filter(expires_at__range=(now, now + _MAX_WARNING_PERIOD))
    for token in expiring.select_related("user", "project"):
        if _is_warning_due(token.created_at, token.expires_at, now):
            key = f"token-{token.pk}"
            event = _build_warning_event(TOKEN_EXPIRING_ACTION, key, token.expires_at, now)
            event.name = str(token)
            if token.project:
                event.namespace = token.project.namespace
            else:
                event.detail["holder"] = token.user.email
            yield event


def _iter_kubeconfig_warnings(now: datetime) -> Iterator[AuditEvent]:
    """Yields warnings for kubeconfigs, from the audit record, since they are stored nowhere."""
    done = AuditEvent.objects.filter(outcome=AuditEvent.Outcome.DONE)
    issued = done.filter(action="user.issue-kubeconfig", at__gt=now - _KUBECONFIG_LIFETIME)
    for id_, email, at, recorded in issued.values_list("id", "name", "at", "detail__expiresAt"):
        # Rows from earlier releases have no expiry.
        expires_at = datetime.fromisoformat(recorded) if recorded else at + _KUBECONFIG_LIFETIME
        if not _is_warning_due(at, expires_at, now):
            continue
        user = find_user_by_email(email)
        revocations = done.filter(action__in=_REVOCATION_ACTIONS, name=email, id__gt=id_)
        revoked = any(
            row.detail.get("message") != KUBECONFIGS_NOT_REVOKED_MESSAGE for row in revocations
        )
        if user and not (revoked or user.kubeconfigs_to_revoke):
            # One warning covers all that a person downloaded on the same day.
            key = f"kubeconfig-{user.identity}-{expires_at:%Y%m%d}"
            event = _build_warning_event(KUBECONFIG_EXPIRING_ACTION, key, expires_at, now)
            event.name = email
            event.detail |= {"holder": email, "issuedAt": at.isoformat()}
            yield event


def _build_warning_event(action: str, key: str, expires_at: datetime, now: datetime) -> AuditEvent:
    return AuditEvent(
        at=now,
        actor="console",
        source=AuditEvent.Source.CONSOLE,
        action=action,
        detail={"expiresAt": expires_at.isoformat()},
        transition=f"{key}/expiring",
    )
