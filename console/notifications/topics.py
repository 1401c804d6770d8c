"""What people can be told of, and what each kind of person gets until they choose."""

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


# These ask for a decision, and are settled by one.
CALLS_TO_DECIDE = (Topic.WAITING, Topic.EXPIRING)
# The others are for particular people, and go to no webhook.
WEBHOOK_TOPICS = [each for each in Topic if each not in (Topic.CREDENTIALS, Topic.WEBHOOK_PAUSED)]

ABOUT = {
    Topic.WAITING: "A request needs a provider's decision.",
    Topic.EXPIRING: "Nobody has decided a request, and its time is nearly up.",
    Topic.DECIDED: "A request was approved, rejected, rescheduled or cancelled, or expired.",
    Topic.COMMENT: "Someone wrote on a request.",
    Topic.FINISHED: "An operation succeeded.",
    Topic.FAILED: "An operation failed, or could not start.",
    Topic.DEGRADED: "A service became Degraded, Failed or Frozen.",
    Topic.BACKUP_FAILED: "A scheduled, manual or final backup failed, or a restore drill.",
    Topic.NEAR_LIMIT: "A service reached 80% or 90% of its storage or connections.",
    Topic.REGISTRY: "A tenant registry holds removals for an admin, or its syncs start failing.",
    Topic.CREDENTIALS: "One of yours expires soon, or a token of a project where you are admin.",
    Topic.WEBHOOK_PAUSED: "The console paused a webhook that you may manage.",
}


@dataclass(frozen=True)
class Wish:
    bell: bool
    mail: bool


class Reader(Enum):
    """The most that someone does in any project."""

    PROVIDER = "provider"
    ADMIN = "admin"
    OPERATOR = "operator"
    SUPPORT = "support"
    VIEWER = "onlooker"


NOTHING = Wish(bell=False, mail=False)
_BELL, _BOTH = Wish(bell=True, mail=False), Wish(bell=True, mail=True)
_OF_SERVICES = [topic for topic in Topic if topic is not Topic.REGISTRY]

# A topic that is missing never concerns that reader, and is not offered to them.
DEFAULTS: dict[Reader, dict[Topic, Wish]] = {
    Reader.PROVIDER: dict.fromkeys(_OF_SERVICES, _BOTH) | {Topic.FINISHED: _BELL},
    Reader.ADMIN: {Topic.REGISTRY: _BOTH},
    Reader.OPERATOR: {topic: _BOTH for topic in _OF_SERVICES if topic is not Topic.WAITING},
    Reader.SUPPORT: {
        Topic.WAITING: NOTHING,
        Topic.EXPIRING: NOTHING,
        Topic.CREDENTIALS: _BOTH,
        Topic.COMMENT: _BOTH,
        Topic.FAILED: _BELL,
        Topic.DEGRADED: _BELL,
        Topic.BACKUP_FAILED: _BELL,
        Topic.NEAR_LIMIT: _BELL,
    },
    Reader.VIEWER: {
        Topic.CREDENTIALS: _BOTH,
        Topic.COMMENT: _BOTH,
        Topic.DEGRADED: _BELL,
        Topic.BACKUP_FAILED: _BELL,
        Topic.NEAR_LIMIT: _BELL,
    },
}
