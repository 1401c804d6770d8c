"""The models of the audit log and of metered usage."""

from typing import Any, NoReturn

from django.db import models
from django.utils import timezone

from chandlery.core.db.fields import PortableCharField, PortableJSONField


class AppendOnlyError(TypeError):
    def __init__(self) -> None:
        super().__init__("Audit events are never changed or removed.")


class AuditEventQuerySet(models.QuerySet["AuditEvent"]):
    def update(self, **kwargs: Any) -> NoReturn:
        raise AppendOnlyError

    def delete(self) -> NoReturn:
        raise AppendOnlyError


class AuditEvent(models.Model):
    """One entry of the audit log. It has names, not foreign keys, to outlive what it mentions."""

    class Source(models.TextChoices):
        CONSOLE = "console"
        API = "api", "REST API"
        COMMAND_LINE = "command-line", "Command line"
        KUBECTL = "kubectl", "kubectl"
        CLUSTER = "cluster", "Seen in the cluster"

    class Outcome(models.TextChoices):
        DONE = "done"
        REFUSED = "refused"

    at = models.DateTimeField(default=timezone.now)
    request_id = PortableCharField(max_length=32, blank=True)
    actor = PortableCharField(max_length=320)
    source = PortableCharField(max_length=16, choices=Source, db_column="door")
    action = PortableCharField(max_length=64)
    outcome = PortableCharField(max_length=16, choices=Outcome, default=Outcome.DONE)
    namespace = PortableCharField(max_length=63, blank=True)
    name = PortableCharField(max_length=320, blank=True)
    uid = PortableCharField(max_length=64, blank=True)
    # Set when no project's namespace identifies the organization.
    organization = PortableCharField(max_length=63, blank=True)
    service_uid = PortableCharField(max_length=64, blank=True)
    detail = PortableJSONField(default=dict)
    # The deduplication key of an event that was observed in the cluster.
    transition = PortableCharField(max_length=160, null=True, unique=True)  # type: ignore[misc]

    objects = AuditEventQuerySet.as_manager()

    class Meta:
        db_table = "audit_event"
        indexes = (
            models.Index(fields=["at"]),
            models.Index(fields=["action", "at"]),
            models.Index(fields=["namespace", "at"]),
            models.Index(fields=["organization", "at"]),
            models.Index(fields=["service_uid", "at"]),
            models.Index(fields=["uid"]),
            models.Index(fields=["request_id"]),
        )

    def __str__(self) -> str:
        return f"{self.actor} {self.action} {self.namespace}/{self.name}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise AppendOnlyError
        super().save(*args, **kwargs)

    def delete(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise AppendOnlyError


class UsageInterval(models.Model):
    """A period in which a service's metered resources and prices did not change."""

    service_uid = PortableCharField(max_length=64)
    namespace = PortableCharField(max_length=63)
    service_name = PortableCharField(max_length=253)
    plan_name = PortableCharField(max_length=253)
    started_at = models.DateTimeField()
    ended_at = models.DateTimeField(null=True)
    per_hour = PortableJSONField()
    meters = PortableJSONField()
    currency = PortableCharField(max_length=3, blank=True)
    rates = PortableJSONField()

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["service_uid", "started_at"], name="one_shape_at_a_time"
            ),
        )
        indexes = (models.Index(fields=["namespace", "started_at"]),)

    def __str__(self) -> str:
        return f"{self.namespace}/{self.service_name} from {self.started_at}"
