"""Decides who receives a notification, and through which channels."""

from collections.abc import Iterable

from django.db.models import Q, QuerySet, prefetch_related_objects

from chandlery.contract.reasons import Reason
from chandlery.core.accounts.models import Role, StaffRole, User
from chandlery.core.audit.models import AuditEvent
from chandlery.core.audit.queries import resolve_actors, resolve_requester
from chandlery.core.mirror.history import CONSENT_ASKED_ACTION, CONSENTED_ACTION
from console.notifications.event_messages import COMMENT_ACTION
from console.notifications.models import NotificationEvent
from console.notifications.topics import (
    DEFAULT_PREFERENCES,
    WEBHOOK_TOPICS,
    Preference,
    RecipientRole,
    Topic,
)

_OPERATOR_ROLES = (Role.ADMIN, Role.DEVELOPER)
# A slip in a request concerns only whoever made it.
_REQUESTER_ERROR_REASONS = (
    Reason.INVALID_PARAMETERS,
    Reason.PLAN_LIMIT_EXCEEDED,
    Reason.PLAN_NOT_ENTITLED,
    Reason.NO_CHANGE,
    Reason.IMAGE_NOT_ALLOWED,
    Reason.OPERATION_CONFLICT,
    Reason.OPERATION_NOT_SUPPORTED,
    Reason.SERVICE_NOT_FOUND,
    Reason.SERVICE_IDENTITY_CHANGED,
)


def can_receive(user: User, notification: NotificationEvent) -> bool:
    """Asked again at each attempt: a role may have gone since the notification was addressed."""
    if not user.is_active:
        return False
    if notification.topic not in WEBHOOK_TOPICS and notification.event:
        return _list_responsible_users(notification, notification.event).contains(user)
    if user.staff_role:
        return True
    member = (
        notification.project_id is not None
        and user.memberships.filter(project=notification.project_id).exists()
    )
    return member and notification.topic != Topic.WAITING


def get_preferences(user: User) -> dict[Topic, Preference]:
    """For each topic that can concern them."""
    readers = {RecipientRole(user.staff_role)} if user.staff_role else {RecipientRole.VIEWER}
    if any(each.role in _OPERATOR_ROLES for each in user.memberships.all()):
        readers.add(RecipientRole.OPERATOR)
    if any(each.role == Role.ADMIN for each in user.memberships.all()):
        readers.add(RecipientRole.ADMIN)
    chosen = {
        each.topic: Preference(each.bell, each.mail) for each in user.notification_preferences.all()
    }
    wishes = {}
    for topic in Topic:
        defaults = (
            DEFAULT_PREFERENCES[reader].get(topic) for reader in RecipientRole if reader in readers
        )
        if default := next(filter(None, defaults), None):
            wishes[topic] = chosen.get(topic, default)
    return wishes


def list_recipients(notification: NotificationEvent, event: AuditEvent) -> list[User]:
    if notification.topic not in WEBHOOK_TOPICS:
        return list(_list_responsible_users(notification, event).order_by("id"))
    members = (
        list(_filter_active_users(Q(memberships__project=notification.project)))
        if notification.project
        else []
    )
    staff = list(_filter_active_users(~Q(staff_role="")))
    people = {each.subject: each for each in (*members, *staff)}
    prefetch_related_objects(list(people.values()), "memberships", "notification_preferences")

    def named(subjects: Iterable[str]) -> set[User]:
        return {people[subject] for subject in subjects if subject in people}

    def holding(*roles: Role) -> set[User]:
        return {
            person
            for person in people.values()
            for each in person.memberships.all()
            if each.project_id == notification.project_id and each.role in roles
        }

    operators = holding(*_OPERATOR_ROLES)
    requester = named([resolve_requester(event)])
    # A request that none of the project's operators made is the business of all of them.
    owners = requester if requester & operators else requester | operators
    everyone, all_staff = set(people.values()), named(each.subject for each in staff)
    match notification.topic:
        case Topic.WAITING:
            found = all_staff - requester
        case Topic.EXPIRING:
            found = owners | all_staff
        case Topic.DECIDED if event.action == CONSENT_ASKED_ACTION:
            found = (owners | operators) - named([event.actor])
        case Topic.DECIDED if event.action == CONSENTED_ACTION:
            found = (owners | named([event.detail["scheduledBy"]])) - named([event.actor])
        case Topic.DECIDED | Topic.FINISHED:
            found = owners - named(resolve_actors([event]))
        case Topic.FAILED:
            mistaken = event.detail.get("reason") in _REQUESTER_ERROR_REASONS
            found = owners if mistaken else owners | operators | all_staff
        case Topic.COMMENT:
            author = named([event.detail["author"]])
            providers = {each for each in all_staff if each.staff_role == StaffRole.PROVIDER}
            other_side = owners if author & all_staff else requester | providers
            found = (other_side | named(_list_earlier_commenters(event))) - author
        case Topic.REGISTRY:
            found = holding(Role.ADMIN)
        case _:
            found = everyone
    return sorted(found, key=lambda each: each.id)


def _list_responsible_users(notification: NotificationEvent, event: AuditEvent) -> QuerySet[User]:
    """Returns those who can replace an expiring credential, or resume a paused webhook."""
    if event.namespace:
        roles = [Role.ADMIN] if notification.topic == Topic.CREDENTIALS else _OPERATOR_ROLES
        in_project = Q(memberships__project__namespace=event.namespace, memberships__role__in=roles)
        return _filter_active_users(in_project)
    if notification.topic == Topic.CREDENTIALS:
        return _filter_active_users(Q(email=event.detail["holder"]))
    return _filter_active_users(Q(staff_role=StaffRole.PROVIDER))


def _filter_active_users(condition: Q) -> QuerySet[User]:
    return User.objects.filter(condition, is_active=True)


def _list_earlier_commenters(comment: AuditEvent) -> list[str]:
    thread = AuditEvent.objects.filter(
        action=COMMENT_ACTION, uid=comment.uid, outcome=AuditEvent.Outcome.DONE
    )
    return [each.detail["author"] for each in thread.filter(id__lt=comment.id)]
