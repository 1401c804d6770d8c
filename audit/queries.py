from collections.abc import Iterable

from audit.models import Event

CREATE, DECIDE, CANCEL = "operation.create", "operation.decide", "operation.cancel"


def kubectl_authors(uids: Iterable[str]) -> dict[tuple[str, str], str]:
    """Who first did what to an operation with kubectl, by UID and action."""
    done = Event.objects.filter(
        uid__in=set(uids),
        action__in=(CREATE, DECIDE, CANCEL),
        door=Event.Door.KUBECTL,
        outcome=Event.Outcome.DONE,
    )
    return {
        (uid, action): actor
        for uid, action, actor in done.order_by("-id").values_list("uid", "action", "actor")
    }
