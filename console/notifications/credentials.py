"""Records that an API token or a kubeconfig is about to expire, so that its holder is told."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from chandlery.adapters.kube.direct import TOKEN_SECONDS
from chandlery.core.accounts.commands.users import KUBECONFIGS_LIVE_ON
from chandlery.core.accounts.models import Token
from chandlery.core.accounts.queries import user_with
from chandlery.core.audit.models import Event
from console.notifications.access_wording import KUBECONFIG_EXPIRING, TOKEN_EXPIRING

_LONGEST_WARNING = timedelta(days=7)
_KUBECONFIG_LIFE = timedelta(seconds=TOKEN_SECONDS)
_REVOKING = ("user.revoke-kubeconfigs", "user.deactivate", "user.reset-second-factor")


def warn(now: datetime) -> None:
    due = [*_expiring_tokens(now), *_expiring_kubeconfigs(now)]
    recorded = Event.objects.filter(transition__in=[each.transition for each in due])
    warned = set(recorded.values_list("transition", flat=True))
    events = [each for each in due if each.transition not in warned]
    Event.objects.bulk_create(events, ignore_conflicts=True)


def _is_due(made_at: datetime, expires_at: datetime, now: datetime) -> bool:
    return expires_at - min(_LONGEST_WARNING, (expires_at - made_at) / 4) <= now < expires_at


def _expiring_tokens(now: datetime) -> Iterator[Event]:
    soon = Token.objects.filter(expires_at__range=(now, now + _LONGEST_WARNING))
    for token in soon.select_related("user", "project"):
        if _is_due(token.made_at, token.expires_at, now):
            event = _event(TOKEN_EXPIRING, f"token-{token.pk}", token.expires_at, now)
            event.name = str(token)
            if token.project:
                event.namespace = token.project.namespace
            else:
                event.detail["holder"] = token.user.email
            yield event


def _expiring_kubeconfigs(now: datetime) -> Iterator[Event]:
    """Kubeconfigs are stored nowhere, so only the audit record knows of them."""
    done = Event.objects.filter(outcome=Event.Outcome.DONE)
    issued = done.filter(action="user.issue-kubeconfig", at__gt=now - _KUBECONFIG_LIFE)
    for id_, email, at, recorded in issued.values_list("id", "name", "at", "detail__expiresAt"):
        # Rows from earlier releases have no expiry.
        expires_at = datetime.fromisoformat(recorded) if recorded else at + _KUBECONFIG_LIFE
        if not _is_due(at, expires_at, now):
            continue
        user = user_with(email)
        revocations = done.filter(action__in=_REVOKING, name=email, id__gt=id_)
        revoked = any(each.detail.get("message") != KUBECONFIGS_LIVE_ON for each in revocations)
        if user and not (revoked or user.kubeconfigs_to_revoke):
            # One warning covers all that a person downloaded on the same day.
            key = f"kubeconfig-{user.identity}-{expires_at:%Y%m%d}"
            event = _event(KUBECONFIG_EXPIRING, key, expires_at, now)
            event.name = email
            event.detail |= {"holder": email, "issuedAt": at.isoformat()}
            yield event


def _event(action: str, key: str, expires_at: datetime, now: datetime) -> Event:
    return Event(
        at=now,
        actor="console",
        door=Event.Source.CONSOLE,
        action=action,
        detail={"expiresAt": expires_at.isoformat()},
        transition=f"{key}/expiring",
    )
