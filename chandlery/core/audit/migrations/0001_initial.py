import django.utils.timezone
from django.db import migrations, models

from chandlery.core.db.fields import PortableCharField, PortableJSONField


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("request_id", PortableCharField(blank=True, max_length=32)),
                ("actor", PortableCharField(max_length=320)),
                (
                    "door",
                    PortableCharField(
                        choices=[
                            ("console", "Console"),
                            ("command-line", "Command Line"),
                            ("kubectl", "kubectl"),
                            ("cluster", "Seen in the cluster"),
                        ],
                        max_length=16,
                    ),
                ),
                ("action", PortableCharField(max_length=64)),
                (
                    "outcome",
                    PortableCharField(
                        choices=[("done", "Done"), ("refused", "Refused")],
                        default="done",
                        max_length=16,
                    ),
                ),
                ("namespace", PortableCharField(blank=True, max_length=63)),
                ("name", PortableCharField(blank=True, max_length=320)),
                ("uid", PortableCharField(blank=True, max_length=64)),
                ("organization", PortableCharField(blank=True, max_length=63)),
                ("service_uid", PortableCharField(blank=True, max_length=64)),
                ("detail", PortableJSONField(default=dict)),
                ("transition", PortableCharField(max_length=160, null=True, unique=True)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["at"], name="audit_event_at_34ce9a_idx"),
                    models.Index(fields=["action", "at"], name="audit_event_action_dbd250_idx"),
                    models.Index(fields=["namespace", "at"], name="audit_event_namespa_7f2e88_idx"),
                    models.Index(
                        fields=["organization", "at"], name="audit_event_organiz_c89d75_idx"
                    ),
                    models.Index(
                        fields=["service_uid", "at"], name="audit_event_service_ffe79b_idx"
                    ),
                    models.Index(fields=["uid"], name="audit_event_uid_802197_idx"),
                    models.Index(fields=["request_id"], name="audit_event_request_0a5a80_idx"),
                ],
            },
        ),
        migrations.CreateModel(
            name="UsageInterval",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("service_uid", PortableCharField(max_length=64)),
                ("namespace", PortableCharField(max_length=63)),
                ("service_name", PortableCharField(max_length=253)),
                ("plan_name", PortableCharField(max_length=253)),
                ("started_at", models.DateTimeField()),
                ("ended_at", models.DateTimeField(null=True)),
                ("per_hour", PortableJSONField()),
                ("meters", PortableJSONField()),
                ("currency", PortableCharField(blank=True, max_length=3)),
                ("rates", PortableJSONField()),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["namespace", "started_at"], name="audit_usage_namespa_7e94cf_idx"
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("service_uid", "started_at"), name="one_shape_at_a_time"
                    )
                ],
            },
        ),
    ]
