"""Defines the notification topics, and each role's default preferences."""

from dataclasses import dataclass
from enum import Enum

from django.db import models


class Topic(models.TextChoices):
    WAITING = "waiting", "Waiting for approval"
    EXPIRING = "expiring", "About to expire"
    DECIDED = "decided", "Decided"
    COMMENT = "comment", "Comments"
    FINISHED = "finished", "Operation finished"
    FAILED = "failed", "Operation failed"
    DEGRADED = "degraded", "Service degraded"
    BACKUP_FAILED = "backup-failed", "Backup failed"
    NEAR_LIMIT = "near-limit", "Nearing a limit"
    REGISTRY = "registry", "Registry needs attention"
    CREDENTIALS = "credentials", "Token or kubeconfig expiring"
    WEBHOOK_PAUSED = "webhook-paused", "Webhook paused"
    DATA_PLANE = "data-plane", "Data plane needs attention"


# These ask for a decision, and are settled by one.
APPROVAL_TOPICS = (Topic.WAITING, Topic.EXPIRING)
# The others are for particular people, and go to no webhook.
WEBHOOK_TOPICS = [
    topic for topic in Topic if topic not in (Topic.CREDENTIALS, Topic.WEBHOOK_PAUSED)
]

TOPIC_DESCRIPTIONS = {
    Topic.WAITING: "A request needs a provider's decision.",
    Topic.EXPIRING: "Nobody has decided a request, and its time is nearly up.",
    Topic.DECIDED: "A request was approved, rejected, rescheduled or cancelled, or expired.",
    Topic.COMMENT: "Someone wrote on a request.",
    Topic.FINISHED: "An operation succeeded.",
    Topic.FAILED: "An operation failed, or could not start.",
    Topic.DEGRADED: (
        "A service became Degraded, Failed or Frozen or was recovered, or a storage block began or"
        " ended."
    ),
    Topic.BACKUP_FAILED: "A scheduled, manual or final backup failed, or a restore drill.",
    Topic.NEAR_LIMIT: "A service is running out of storage or connections, or ran out of memory.",
    Topic.REGISTRY: "A tenant registry holds removals for an admin, or its syncs start failing.",
    Topic.CREDENTIALS: "One of yours expires soon, or a token of a project where you are admin.",
    Topic.WEBHOOK_PAUSED: "The console paused a webhook that you may manage.",
    Topic.DATA_PLANE: "A data plane has a problem, such as little disk space, or has recovered.",
}


@dataclass(frozen=True)
class Preference:
    bell: bool
    mail: bool


class RecipientRole(Enum):
    """The kinds of recipient. For each topic, the first that a user has sets their default."""

    PROVIDER = "provider"
    ADMIN = "admin"
    OPERATOR = "operator"
    SUPPORT = "support"
    VIEWER = "onlooker"


MUTED = Preference(bell=False, mail=False)
_BELL_ONLY, _BELL_AND_MAIL = Preference(bell=True, mail=False), Preference(bell=True, mail=True)
_SERVICE_TOPICS = [topic for topic in Topic if topic not in (Topic.REGISTRY, Topic.DATA_PLANE)]

# A topic that is missing never concerns that role, and is not offered to them.
DEFAULT_PREFERENCES: dict[RecipientRole, dict[Topic, Preference]] = {
    RecipientRole.PROVIDER: dict.fromkeys(_SERVICE_TOPICS, _BELL_AND_MAIL)
    | {Topic.FINISHED: _BELL_ONLY, Topic.DATA_PLANE: _BELL_AND_MAIL},
    RecipientRole.ADMIN: {Topic.REGISTRY: _BELL_AND_MAIL},
    RecipientRole.OPERATOR: {
        topic: _BELL_AND_MAIL for topic in _SERVICE_TOPICS if topic is not Topic.WAITING
    },
    RecipientRole.SUPPORT: {
        Topic.WAITING: MUTED,
        Topic.EXPIRING: MUTED,
        Topic.CREDENTIALS: _BELL_AND_MAIL,
        Topic.COMMENT: _BELL_AND_MAIL,
        Topic.DATA_PLANE: _BELL_ONLY,
        Topic.FAILED: _BELL_ONLY,
        Topic.DEGRADED: _BELL_ONLY,
        Topic.BACKUP_FAILED: _BELL_ONLY,
        Topic.NEAR_LIMIT: _BELL_ONLY,
    },
    RecipientRole.VIEWER: {
        Topic.CREDENTIALS: _BELL_AND_MAIL,
        Topic.COMMENT: _BELL_AND_MAIL,
        Topic.DEGRADED: _BELL_ONLY,
        Topic.BACKUP_FAILED: _BELL_ONLY,
        Topic.NEAR_LIMIT: _BELL_ONLY,
    },
}
