from django.db import transaction

from chandlery.contract.errors import refusal
from chandlery.contract.names import Annotation, digest
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.operations import operation_title
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.audit.record import audit_action
from chandlery.core.mirror.models import Operation
from services.commands.locks import project_lock
from services.models import Comment

MAX_COMMENTS = 100


def add_comment(actor: Actor, row: Operation, seen_uid: str, text: str, request_key: str) -> None:
    authorize(actor, Action.OPERATE, row.namespace, row.name)
    with project_lock(row.namespace):
        _add_comment_within_limit(actor, row, seen_uid, text, request_key)


def _add_comment_within_limit(
    actor: Actor, row: Operation, seen_uid: str, text: str, request_key: str
) -> None:
    thread = Comment.objects.filter(operation_uid=row.uid)
    key = digest(f"{actor.user.pk}/{row.uid}/{request_key}/{text}", 64)
    record = audit_action(
        actor.origin, "operation.comment", row.namespace, row.name, service_uid=row.service_uid
    )
    if seen_uid != row.uid or thread.exclude(request_key=key).count() >= MAX_COMMENTS:
        with record:
            full = f"A request holds at most {MAX_COMMENTS} comments."
            other = "Another request has taken this one's name. Read it afresh."
            raise refusal(Reason.INVALID_INPUT, full if seen_uid == row.uid else other)
    with transaction.atomic():
        values = {"operation_uid": row.uid, "author": actor.user, "text": text}
        _, new = Comment.objects.get_or_create(request_key=key, defaults=values)
        # People are told of each row, so a form sent twice must leave one.
        if not new:
            return
        with record as entry:
            entry.uid = row.uid
            entry.detail |= {
                "type": row.type,
                "title": operation_title(row.resource.spec),
                "service": row.service_name,
                "requestedBy": row.resource.annotation(Annotation.REQUESTED_BY),
                "author": actor.user.subject,
                "text": text,
            }
