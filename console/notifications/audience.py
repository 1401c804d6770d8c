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
# A mistake in a request concerns only the requester.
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
    """Returns whether the user may still see the notification. Every attempt checks again."""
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
    """Returns the user's preference, or their role's default, for each topic that concerns them."""
    roles = {RecipientRole(user.staff_role)} if user.staff_role else {RecipientRole.VIEWER}
    if any(row.role in _OPERATOR_ROLES for row in user.memberships.all()):
        roles.add(RecipientRole.OPERATOR)
    if any(row.role == Role.ADMIN for row in user.memberships.all()):
        roles.add(RecipientRole.ADMIN)
    saved = {
        row.topic: Preference(row.bell, row.mail) for row in user.notification_preferences.all()
    }
    preferences = {}
    for topic in Topic:
        defaults = (DEFAULT_PREFERENCES[role].get(topic) for role in RecipientRole if role in roles)
        if default := next(filter(None, defaults), None):
            preferences[topic] = saved.get(topic, default)
    return preferences


def list_recipients(notification: NotificationEvent, event: AuditEvent) -> list[User]:
    if notification.topic not in WEBHOOK_TOPICS:
        return list(_list_responsible_users(notification, event).order_by("id"))
    in_project = Q(memberships__project=notification.project)
    members = list(_filter_active_users(in_project)) if notification.project else []
    staff = list(_filter_active_users(~Q(staff_role="")))
    people = {user.subject: user for user in (*members, *staff)}
    prefetch_related_objects(list(people.values()), "memberships", "notification_preferences")

    def by_subject(subjects: Iterable[str]) -> set[User]:
        return {people[subject] for subject in subjects if subject in people}

    def with_role(*roles: Role) -> set[User]:
        return {
            person
            for person in people.values()
            for membership in person.memberships.all()
            if membership.project_id == notification.project_id and membership.role in roles
        }

    operators = with_role(*_OPERATOR_ROLES)
    requester = by_subject([resolve_requester(event)])
    # If none of the project's operators made the request, it concerns all of them.
    owners = requester if requester & operators else requester | operators
    all_staff = by_subject(user.subject for user in staff)
    match notification.topic:
        case Topic.WAITING:
            users = all_staff - requester
        case Topic.EXPIRING:
            users = owners | all_staff
        case Topic.DECIDED if event.action == CONSENT_ASKED_ACTION:
            users = (owners | operators) - by_subject([event.actor])
        case Topic.DECIDED if event.action == CONSENTED_ACTION:
            users = (owners | by_subject([event.detail["scheduledBy"]])) - by_subject([event.actor])
        case Topic.DECIDED | Topic.FINISHED:
            users = owners - by_subject(resolve_actors([event]))
        case Topic.FAILED:
            requester_error = event.detail.get("reason") in _REQUESTER_ERROR_REASONS
            users = owners if requester_error else owners | operators | all_staff
        case Topic.COMMENT:
            author = by_subject([event.detail["author"]])
            providers = {user for user in all_staff if user.staff_role == StaffRole.PROVIDER}
            other_side = owners if author & all_staff else requester | providers
            users = (other_side | by_subject(_list_earlier_commenters(event))) - author
        case Topic.REGISTRY:
            users = with_role(Role.ADMIN)
        case _:
            users = set(people.values())
    return sorted(users, key=lambda user: user.id)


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
    return [event.detail["author"] for event in thread.filter(id__lt=comment.id)]
