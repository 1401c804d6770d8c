"""Puts sample cluster events through the mirror, as its watch would, and runs the worker."""

from datetime import timedelta

from django.utils import timezone

from chandlery.contract.kinds.service_status import ServiceCondition, ServicePhase
from chandlery.core.accounts.encryption import encrypt
from chandlery.core.accounts.models import Project
from chandlery.core.audit.models import AuditEvent
from console.notifications import fanout, outbox
from console.notifications.channels.webhook import generate_signing_secret
from console.notifications.models import Webhook
from console.notifications.topics import WEBHOOK_TOPICS
from tests.helpers import catalog, manifests


def run_worker():
    """Runs one round of the notification worker."""
    fanout.process_new_events()
    for lane in outbox.list_ready_lanes():
        outbox.process_lane(lane)


def webhook(url, namespace="acme-shop", **fields):
    defaults = {
        "uid": manifests.unique("hook"),
        "name": "Pager",
        "format": "standard",
        "topics": list(WEBHOOK_TOPICS),
        "encrypted_secret": encrypt(generate_signing_secret()),
    }
    project = Project.objects.get(namespace=namespace) if namespace else None
    return Webhook.objects.create(encrypted_url=encrypt(url), project=project, **defaults | fields)


def ago(**span):
    return (timezone.now() - timedelta(**span)).isoformat()


class SampleEvents:
    """Produces events for one running service."""

    def __init__(self, pages, name="orders", namespace="acme-shop"):
        self.pages, self.service = pages, catalog.running_service(name, namespace=namespace)
        pages.put(catalog.to_manifest(self.service))

    def ask(self, who="tenant", why="Growth.", hours_ago=0):
        by = {manifests.REQUESTED_BY: self.pages.users[who].subject} if who else {}
        request = manifests.scale(self.service.manifest(), 4, by | {manifests.REASON: why})
        request["metadata"]["creationTimestamp"] = since = ago(hours=hours_ago)
        return self._put(request, phase="AwaitingApproval", phaseSince=since)

    def decide(self, request, who="provider", verdict=manifests.APPROVED, note=""):
        by = {manifests.DECIDED_BY: self.pages.users[who].subject} if who else {}
        request["metadata"]["annotations"] |= by | {verdict: "true", manifests.NOTE: note}
        return self._put(request)

    def end(self, request, phase="Succeeded", reason="Completed", message="", days_ago=0):
        at = ago(days=days_ago)
        return self._put(
            request, phase=phase, reason=reason, message=message, phaseSince=at, completedAt=at
        )

    def comment(self, request, who, text):
        author, metadata = self.pages.users[who], request["metadata"]
        AuditEvent.objects.create(
            actor=author.email,
            source=AuditEvent.Source.CONSOLE,
            action="operation.comment",
            namespace=metadata["namespace"],
            name=metadata["name"],
            uid=metadata["uid"],
            service_uid=self.service.uid,
            detail={
                "type": "Scale",
                "title": "Scale to 4 members",
                "service": self.service.name,
                "requestedBy": metadata["annotations"].get(manifests.REQUESTED_BY, ""),
                "author": author.subject,
                "text": text,
            },
        )

    def set_phase(
        self, phase="Degraded", reason="MembersNotReady", message="A member is down.", **age
    ):
        self.service.set_phase(ServicePhase(phase))
        self.service.status.phase_since = timezone.now() - timedelta(**age)
        self.service.set_condition(ServiceCondition.READY, phase == "Ready", reason, message)
        self.pages.put(catalog.to_manifest(self.service))

    def fail_backup(self, message="The disk is full."):
        name = manifests.unique(self.service.name)
        record = {
            "apiVersion": manifests.API,
            "kind": "ServiceBackup",
            "metadata": {"name": name, "namespace": self.service.namespace},
            "spec": {
                "serviceRef": {"name": self.service.name},
                "serviceUID": self.service.uid,
                "origin": "Scheduled",
                "backupName": name,
                "planName": "postgresql-production",
                "dataPlane": "local",
            },
        }
        self._put(record, backup={"phase": "Failed", "message": message})

    def _put(self, manifest, **status):
        stored = catalog.stored(manifest, **status)
        self.pages.put(stored)
        return stored
