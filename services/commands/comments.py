"""Commands that store comments on operations, and staff notes."""

from contextlib import AbstractContextManager

from django.db import transaction

from chandlery.contract.errors import refusal
from chandlery.contract.meta import Json
from chandlery.contract.names import Annotation, digest
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.operations import operation_title
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.audit.record import AuditEntry, audit_action
from chandlery.core.mirror.models import MirroredObject, Operation
from services.commands.locks import project_lock
from services.models import BaseComment, Comment


def add_comment(
    actor: Actor, row: Operation, expected_uid: str, text: str, request_key: str
) -> None:
    authorize(actor, Action.OPERATE, row.namespace, row.name)
    audit = audit_action(
        actor.origin, "operation.comment", row.namespace, row.name, service_uid=row.service_uid
    )
    if expected_uid != row.uid:
        with audit:
            message = "Another request has taken this one's name. Open it again."
            raise refusal(Reason.INVALID_INPUT, message)
    detail = {
        "type": row.type,
        "title": operation_title(row.resource.spec),
        "service": row.service_name,
        "requestedBy": row.resource.annotation(Annotation.REQUESTED_BY),
        "author": actor.user.subject,
        "text": text,
    }
    comment = Comment(operation_uid=row.uid, author=actor.user, text=text)
    save_comment(comment, row, request_key, audit, detail)


def save_comment(
    comment: BaseComment,
    subject: MirroredObject,
    request_key: str,
    audit: AbstractContextManager[AuditEntry],
    detail: Json,
) -> None:
    """Stores a comment or a staff note with its audit event. A form sent again adds neither."""
    key = digest(f"{comment.author_id}/{subject.uid}/{request_key}/{comment.text}", 64)
    comment.request_key, thread = key, comment.get_thread()
    with project_lock(subject.namespace):
        if thread.filter(request_key=key).exists():
            return
        if thread.count() >= comment.MAX_PER_THREAD:
            with audit:
                message = comment.LIMIT_MESSAGE.format(comment.MAX_PER_THREAD)
                raise refusal(Reason.INVALID_INPUT, message)
        with transaction.atomic():
            comment.save()
            with audit as entry:
                entry.uid, entry.detail = subject.uid, detail
