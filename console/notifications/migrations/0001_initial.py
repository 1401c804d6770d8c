import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

from chandlery.core.db.fields import PortableCharField, PortableJSONField, PortableTextField


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("audit", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Bookmark",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("event_id", models.BigIntegerField(default=0)),
                ("looked_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="News",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "topic",
                    PortableCharField(
                        blank=True,
                        choices=[
                            ("waiting", "Waiting for approval"),
                            ("expiring", "About to expire"),
                            ("decided", "Decided"),
                            ("comment", "Comments"),
                            ("finished", "Operation finished"),
                            ("failed", "Operation failed"),
                            ("degraded", "Service degraded"),
                            ("backup-failed", "Backup failed"),
                        ],
                        max_length=16,
                    ),
                ),
                ("type", PortableCharField(max_length=32)),
                ("at", models.DateTimeField(db_index=True)),
                ("matter", PortableCharField(blank=True, db_index=True, max_length=96)),
                ("subject", PortableCharField(max_length=200)),
                ("text", PortableTextField()),
                ("quote", PortableTextField(blank=True)),
                ("path", PortableTextField()),
                ("staff_path", PortableTextField()),
                ("data", PortableJSONField()),
                (
                    "event",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="news",
                        to="audit.event",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Webhook",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uid", PortableCharField(max_length=32, unique=True)),
                ("name", PortableCharField(max_length=80)),
                ("url", PortableCharField(max_length=2000)),
                (
                    "format",
                    PortableCharField(
                        choices=[("standard", "JSON"), ("slack", "Slack")], max_length=16
                    ),
                ),
                ("topics", PortableJSONField()),
                ("secret", PortableCharField(max_length=64)),
                ("previous_secret", PortableCharField(blank=True, max_length=64)),
                ("secret_made_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("secret_request", PortableCharField(max_length=32)),
                ("paused", models.BooleanField(default=False)),
                ("last_attempt_at", models.DateTimeField(null=True)),
                ("problem", PortableTextField(blank=True)),
                (
                    "project",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Choice",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "topic",
                    PortableCharField(
                        choices=[
                            ("waiting", "Waiting for approval"),
                            ("expiring", "About to expire"),
                            ("decided", "Decided"),
                            ("comment", "Comments"),
                            ("finished", "Operation finished"),
                            ("failed", "Operation failed"),
                            ("degraded", "Service degraded"),
                            ("backup-failed", "Backup failed"),
                        ],
                        max_length=16,
                    ),
                ),
                ("bell", models.BooleanField()),
                ("mail", models.BooleanField()),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notification_choices",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("user", "topic"), name="one_choice")
                ],
            },
        ),
        migrations.CreateModel(
            name="Notice",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("read", models.BooleanField(default=False)),
                (
                    "news",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notices",
                        to="notifications.news",
                    ),
                ),
                (
                    "recipient",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("read", False)), fields=["recipient"], name="unread"
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("news", "recipient"), name="listed_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uid", models.UUIDField(default=uuid.uuid4, unique=True)),
                (
                    "state",
                    PortableCharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("sending", "Sending"),
                            ("delivered", "Delivered"),
                            ("failed", "Failed"),
                            ("dropped", "Dropped"),
                        ],
                        default="waiting",
                        max_length=16,
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                (
                    "next_attempt_at",
                    models.DateTimeField(
                        db_index=True, default=django.utils.timezone.now, null=True
                    ),
                ),
                ("last_attempt_at", models.DateTimeField(null=True)),
                ("outcome", PortableTextField(blank=True)),
                (
                    "recipient",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "news",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="notifications.news",
                    ),
                ),
                (
                    "webhook",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="notifications.webhook",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["state", "last_attempt_at"], name="notificatio_state_e5e86a_idx"
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("news", "recipient"), name="mailed_once"),
                    models.UniqueConstraint(fields=("news", "webhook"), name="called_once"),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("recipient", None), ("webhook", None), _connector="XOR"
                        ),
                        name="one_destination",
                    ),
                ],
            },
        ),
    ]
