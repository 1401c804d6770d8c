"""Access rows for notifications and webhooks."""

from datetime import timedelta

from django.utils import timezone

from console.notifications import fanout
from console.notifications.models import Delivery, Notice
from tests.console.access.roles import EVERYONE, MANAGERS, PROJECT, PROVIDERS, STAFF, with_status
from tests.helpers import manifests
from tests.notifications.sample_events import SampleEvents, webhook

_TENANTS_NOTICE = 9001


def _webhook_rows(prefix, where, uid, readers, writers):
    route, one = f"notifications:{prefix}webhook", [*where, uid]
    return [
        (f"{route}s", where, "get", readers),
        (f"{route}-new", where, "get", writers),
        (f"{route}-new", where, "post", with_status(422, writers)),
        (route, one, "get", readers),
        *((f"{route}-{page}", one, "get", writers) for page in ("edit", "rotate", "delete")),
        *(
            (f"{route}-{page}", one, "post", with_status(422, writers))
            for page in ("edit", "rotate")
        ),
        *(
            (f"{route}-{page}", one, "post", with_status(302, writers))
            for page in ("pause", "test", "retry", "delete")
        ),
        *((f"{route}-{page}", one, "get", (405,) * 7) for page in ("pause", "test", "retry")),
    ]


ROWS = [
    ("notifications:list", [], "get", EVERYONE),
    ("notifications:open", [_TENANTS_NOTICE], "get", (302, 404, 404, 404, 404, 404, 404)),
    ("notifications:read-all", [], "post", with_status(302, EVERYONE)),
    ("notifications:read-all", [], "get", (405,) * 7),
    ("notifications:choices", [], "get", EVERYONE),
    ("notifications:choices", [], "post", with_status(302, EVERYONE)),
    ("notifications:mail", [], "get", STAFF),
    ("notifications:mail-retry", [], "post", with_status(302, PROVIDERS)),
    ("notifications:mail-retry", [], "get", (405,) * 7),
    *_webhook_rows("project-", PROJECT, "pager", MANAGERS, MANAGERS),
    *_webhook_rows("", [], "desk", STAFF, PROVIDERS),
]


def prepare(pages):
    """No worker runs, so none of these webhooks is ever called."""
    now, unavailable = timezone.now(), "The receiver answered 503 Service Unavailable."
    chat = {"format": "slack", "last_attempt_at": now - timedelta(hours=2)}
    webhook("https://pager.example/in/1", uid="pager", last_error=unavailable, last_attempt_at=now)
    webhook("https://chat.example/T1", name="Team channel", topics=["failed"], paused=True, **chat)
    webhook("https://chat.example/T2", "", uid="desk", name="On-call channel", **chat)

    billing = SampleEvents(pages, "billing")
    request = billing.ask(why="Month-end reports slow the checkout down.")
    billing.comment(request, "provider", "Would one more member be enough?")
    billing.end(
        billing.decide(request, verdict=manifests.REJECTED, note="Not before the sale is over."),
        "Rejected",
        "ApprovalDenied",
    )
    billing.fail_backup()
    fanout.process_new_events()

    notices = Notice.objects.filter(recipient=pages.users["tenant"])
    notices.filter(notification__topic="comment").update(read=True)
    notices.filter(notification__topic="backup-failed").update(id=_TENANTS_NOTICE)
    deliveries = Delivery.objects.all()
    deliveries.update(state="delivered", attempts=1, last_attempt_at=now, next_attempt_at=None)
    deliveries.filter(recipient=None).update(outcome="The receiver answered 200 OK.")
    deliveries.filter(webhook__uid="pager", notification__topic="backup-failed").update(
        state="waiting", attempts=3, outcome=unavailable, next_attempt_at=now + timedelta(minutes=5)
    )
