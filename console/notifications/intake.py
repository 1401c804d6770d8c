"""Follows the audit record, and books what each event owes to whom."""

import logging
import threading
import time
from datetime import timedelta

from django.db import OperationalError, transaction
from django.db.models import Q
from django.utils import timezone

from chandlery.contract.kinds.operation import FINAL_PHASES, Decision
from chandlery.core.accounts.models import Project
from chandlery.core.audit.models import Event
from chandlery.core.mirror.history import WITHDRAWN, decision_action, phase_action
from chandlery.core.mirror.models import Operation
from console.notifications import audience, pausing, wording
from console.notifications.models import Bookmark, Delivery, News, Notice, Webhook
from console.notifications.topics import CALLS_TO_DECIDE, NOTHING, Topic

NEWS_FOR = timedelta(days=3)
SAME_MATTER_FOR = timedelta(minutes=15)
KEPT_FOR = timedelta(days=90)
_HEARTBEAT = timedelta(seconds=10)
# Small, since every other writer waits for the transaction.
_BATCH = 25
_LONGEST_GAP_SECONDS = 0.2
_SETTLING = {
    WITHDRAWN,
    *map(decision_action, Decision),
    *(phase_action("operation", phase) for phase in FINAL_PHASES),
}
_ROLE_CHANGES = {
    "member.set-role",
    "member.remove",
    "staff.set-role",
    "staff.remove",
    "user.deactivate",
}

logger = logging.getLogger(__name__)
_reading = threading.Lock()


def catch_up() -> None:
    """By ID, as `at` may lie in the past. Writers take turns, so IDs appear in order."""
    mark, _ = Bookmark.objects.get_or_create(id=1)
    beat_due = mark.looked_at is None or timezone.now() - mark.looked_at > _HEARTBEAT
    if beat_due or Event.objects.filter(id__gt=mark.event_id).exists():
        _read_all()


def _read_all() -> None:
    """SQLite has no queue of writers: they get a turn only if a backlog leaves gaps."""
    if not _reading.acquire(blocking=False):
        return
    try:
        began = time.monotonic()
        while _read_on() == _BATCH:
            time.sleep(min((time.monotonic() - began) / 2, _LONGEST_GAP_SECONDS))
            began = time.monotonic()
    finally:
        _reading.release()


def forget_old_news() -> None:
    old = News.objects.filter(at__lt=timezone.now() - KEPT_FOR)
    while batch := list(old.values_list("id", flat=True)[:500]):
        News.objects.filter(id__in=batch).delete()


@transaction.atomic
def _read_on() -> int:
    mark = Bookmark.objects.select_for_update().get(id=1)
    events = list(Event.objects.filter(id__gt=mark.event_id).order_by("id")[:_BATCH])
    for event in events:
        try:
            with transaction.atomic():
                _take_in(event)
        except OperationalError:
            raise  # The database's fault, not the event's: it is read again.
        except Exception:
            logger.exception("Nobody is told of audit event %s, which is malformed.", event.id)
        mark.event_id = event.id
    mark.looked_at = timezone.now()
    mark.save()
    return len(events)


def _take_in(event: Event) -> None:
    if event.action in _SETTLING:
        calls = Notice.objects.filter(news__event__uid=event.uid, news__topic__in=CALLS_TO_DECIDE)
        calls.update(read=True)
    if event.action in _ROLE_CHANGES:
        pausing.pause_abandoned_by(event.name)
    news = wording.news_of(event)
    if news is None or _is_ancient(news, event):
        return
    news.project = Project.objects.filter(namespace=event.namespace).first()
    news.save()
    _address(news, event)


def _is_ancient(news: News, event: Event) -> bool:
    """As when a new console first reads an old cluster."""
    row = Operation.objects.filter(uid=event.uid).first()
    if row and row.awaits_decision and news.topic in CALLS_TO_DECIDE:
        return False
    # A decision carries no time of its own, but it came before its operation's end.
    ended = row.resource.status.completed_at if row and news.topic == Topic.DECIDED else None
    return timezone.now() - min(event.at, ended or event.at) > NEWS_FOR


def _address(news: News, event: Event) -> None:
    earlier = News.objects.none()
    if news.matter:
        earlier = News.objects.filter(matter=news.matter, at__gt=news.at - SAME_MATTER_FOR)
    listed = set(Notice.objects.filter(news__in=earlier).values_list("recipient", flat=True))
    sent = list(Delivery.objects.filter(news__in=earlier))
    mailed, called = {each.recipient_id for each in sent}, {each.webhook_id for each in sent}

    notices, deliveries = [], []
    for person in audience.concerned(news, event):
        wish = audience.wishes_of(person).get(Topic(news.topic), NOTHING)
        if wish.bell and person.id not in listed:
            notices.append(Notice(news=news, recipient=person))
        if wish.mail and person.id not in mailed:
            deliveries.append(Delivery(news=news, recipient=person))
    for hook in Webhook.objects.filter(Q(project=None) | Q(project=news.project), paused=False):
        # People read a channel. A program gets every event.
        repeat = hook.format == Webhook.Format.SLACK and hook.id in called
        if news.topic in hook.topics and not repeat:
            deliveries.append(Delivery(news=news, webhook=hook))
    Notice.objects.bulk_create(notices)
    Delivery.objects.bulk_create(deliveries)
