"""Stores notifications and pending deliveries in SQL, so a worker or broker crash loses none."""

from uuid import uuid4

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from chandlery.adapters.guarded_http import parse_target
from chandlery.contract.names import MAX_DISPLAY_NAME_LENGTH
from chandlery.core.accounts.encryption import DecryptionError, decrypt
from chandlery.core.accounts.models import Project, User
from chandlery.core.audit.models import AuditEvent
from chandlery.core.db.fields import PortableCharField, PortableJSONField, PortableTextField
from console.notifications.topics import Topic


class AuditCursor(models.Model):
    """A single row with the worker's position in the audit record, and its last heartbeat."""

    event_id = models.BigIntegerField(default=0)
    heartbeat_at = models.DateTimeField(null=True, db_column="looked_at")

    class Meta:
        db_table = "notifications_bookmark"

    def __str__(self) -> str:
        return f"read up to event {self.event_id}"


class NotificationEvent(models.Model):
    """An event's text, written once so that every channel and every retry sends the same."""

    # A webhook's test has neither an event nor a topic.
    event = models.OneToOneField(AuditEvent, models.PROTECT, null=True, related_name="notification")
    topic = PortableCharField(max_length=16, choices=Topic, blank=True)
    type = PortableCharField(max_length=32)
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="+")
    at = models.DateTimeField(db_index=True)
    # Shared by events that have the same cause.
    deduplication_key = PortableCharField(
        max_length=96, blank=True, db_index=True, db_column="matter"
    )
    subject = PortableCharField(max_length=200)
    text = PortableTextField()
    quote = PortableTextField(blank=True)
    path = PortableTextField()
    staff_path = PortableTextField()
    data = PortableJSONField()

    class Meta:
        db_table = "notifications_news"

    def __str__(self) -> str:
        return self.subject

    def path_for(self, *, staff: bool) -> str:
        return self.staff_path if staff else self.path

    def link_for(self, *, staff: bool) -> str:
        return str(settings.CONSOLE_URL) + self.path_for(staff=staff)


class Notice(models.Model):
    """One user's in-app notification, listed under the bell."""

    notification = models.ForeignKey(
        NotificationEvent, models.CASCADE, related_name="notices", db_column="news_id"
    )
    recipient = models.ForeignKey(User, models.CASCADE, related_name="+")
    read = models.BooleanField(default=False)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["notification", "recipient"], name="listed_once"),
        )
        indexes = (models.Index(fields=["recipient"], condition=Q(read=False), name="unread"),)

    def __str__(self) -> str:
        return f"{self.notification} for {self.recipient}"


class NotificationPreference(models.Model):
    """A user's channels for one topic. Without a row, the default for their role applies."""

    user = models.ForeignKey(User, models.CASCADE, related_name="notification_preferences")
    topic = PortableCharField(max_length=16, choices=Topic)
    bell = models.BooleanField()
    mail = models.BooleanField()

    class Meta:
        db_table = "notifications_choice"
        constraints = (models.UniqueConstraint(fields=["user", "topic"], name="one_choice"),)

    def __str__(self) -> str:
        return f"{self.user} on {self.topic}"


class Webhook(models.Model):
    class Format(models.TextChoices):
        STANDARD = "standard", "JSON"
        SLACK = "slack", "Slack"

    uid = PortableCharField(max_length=32, unique=True)
    # None for a providers' webhook, which receives the events of every project.
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="+")
    name = PortableCharField(max_length=MAX_DISPLAY_NAME_LENGTH)
    # A Slack URL is itself a credential.
    encrypted_url = PortableTextField(db_column="url")
    # Who chose the URL. The webhook is paused once they may no longer manage it.
    owner = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    format = PortableCharField(max_length=16, choices=Format)
    topics = PortableJSONField()
    encrypted_secret = PortableTextField(db_column="secret")
    encrypted_previous_secret = PortableTextField(blank=True, db_column="previous_secret")
    secret_created_at = models.DateTimeField(default=timezone.now, db_column="secret_made_at")
    # The idempotency key of the form that generated the secret.
    secret_request_key = PortableCharField(max_length=32, db_column="secret_request")
    paused = models.BooleanField(default=False)
    last_attempt_at = models.DateTimeField(null=True)
    # Empty if the last attempt succeeded.
    last_error = PortableTextField(blank=True, db_column="problem")

    def __str__(self) -> str:
        return self.name

    def update_if_url_unchanged(self, **values: object) -> bool:
        """Stores the values, unless another URL has replaced this one meanwhile."""
        same = Webhook.objects.filter(id=self.id, encrypted_url=self.encrypted_url)
        return bool(same.update(**values))

    @property
    def url(self) -> str:
        return decrypt(self.encrypted_url, "The webhook's URL")

    @property
    def secret(self) -> str:
        return decrypt(self.encrypted_secret, "The webhook's signing secret")

    @property
    def origin(self) -> str:
        """Returns the URL's scheme, host and port, the only part that is ever shown again."""
        try:
            return parse_target(self.url).origin
        except DecryptionError:
            return "(unreadable)"


class Delivery(models.Model):
    """One notification on its way to one mailbox or one webhook."""

    class State(models.TextChoices):
        WAITING = "waiting"
        SENDING = "sending"
        DELIVERED = "delivered"
        FAILED = "failed"
        DROPPED = "dropped"

    uid = models.UUIDField(default=uuid4, unique=True)
    notification = models.ForeignKey(
        NotificationEvent, models.CASCADE, related_name="deliveries", db_column="news_id"
    )
    recipient = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    webhook = models.ForeignKey(Webhook, models.CASCADE, null=True, related_name="deliveries")
    state = PortableCharField(max_length=16, choices=State, default=State.WAITING)
    attempts = models.PositiveSmallIntegerField(default=0)
    # While sending, this is when the worker's lease expires. None once the delivery has ended.
    next_attempt_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)
    last_attempt_at = models.DateTimeField(null=True)
    outcome = PortableTextField(blank=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["notification", "recipient"], name="mailed_once"),
            models.UniqueConstraint(fields=["notification", "webhook"], name="called_once"),
            models.CheckConstraint(
                condition=Q(recipient=None) ^ Q(webhook=None), name="one_destination"
            ),
        )
        indexes = (models.Index(fields=["state", "last_attempt_at"]),)

    def __str__(self) -> str:
        return f"{self.notification} to {self.recipient or self.webhook}"

    @property
    def message_id(self) -> str:
        """Returns an ID that is the same in every attempt, so that receivers can deduplicate."""
        return f"msg_{self.uid.hex}"

    @property
    def can_retry(self) -> bool:
        if self.state == self.State.WAITING:
            return self.next_attempt_at is not None and self.next_attempt_at > timezone.now()
        return self.state in (self.State.FAILED, self.State.DROPPED)
