import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

from chandlery.core.db.fields import PortableCharField, PortableTextField


class Migration(migrations.Migration):
    """Changes Python names only. Tables, columns, indexes and constraints keep theirs."""

    dependencies = [
        ("audit", "0004_rename_models_and_fields"),
        ("notifications", "0008_access_topics"),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameModel(
                    old_name="News",
                    new_name="NotificationEvent",
                ),
                migrations.RenameModel(
                    old_name="Choice",
                    new_name="NotificationPreference",
                ),
                migrations.RenameModel(
                    old_name="Bookmark",
                    new_name="AuditCursor",
                ),
                migrations.RenameField(
                    model_name="notice",
                    old_name="news",
                    new_name="notification",
                ),
                migrations.RenameField(
                    model_name="delivery",
                    old_name="news",
                    new_name="notification",
                ),
                migrations.RenameField(
                    model_name="notificationevent",
                    old_name="matter",
                    new_name="deduplication_key",
                ),
                migrations.RenameField(
                    model_name="auditcursor",
                    old_name="looked_at",
                    new_name="heartbeat_at",
                ),
                migrations.RenameField(
                    model_name="webhook",
                    old_name="sealed_url",
                    new_name="encrypted_url",
                ),
                migrations.RenameField(
                    model_name="webhook",
                    old_name="sealed_secret",
                    new_name="encrypted_secret",
                ),
                migrations.RenameField(
                    model_name="webhook",
                    old_name="sealed_previous_secret",
                    new_name="encrypted_previous_secret",
                ),
                migrations.RenameField(
                    model_name="webhook",
                    old_name="secret_made_at",
                    new_name="secret_created_at",
                ),
                migrations.RenameField(
                    model_name="webhook",
                    old_name="secret_request",
                    new_name="secret_request_key",
                ),
                migrations.RenameField(
                    model_name="webhook",
                    old_name="problem",
                    new_name="last_error",
                ),
                migrations.RemoveConstraint(
                    model_name="delivery",
                    name="mailed_once",
                ),
                migrations.RemoveConstraint(
                    model_name="delivery",
                    name="called_once",
                ),
                migrations.RemoveConstraint(
                    model_name="notice",
                    name="listed_once",
                ),
                migrations.AlterField(
                    model_name="auditcursor",
                    name="heartbeat_at",
                    field=models.DateTimeField(db_column="looked_at", null=True),
                ),
                migrations.AlterField(
                    model_name="delivery",
                    name="notification",
                    field=models.ForeignKey(
                        db_column="news_id",
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="notifications.notificationevent",
                    ),
                ),
                migrations.AlterField(
                    model_name="notice",
                    name="notification",
                    field=models.ForeignKey(
                        db_column="news_id",
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notices",
                        to="notifications.notificationevent",
                    ),
                ),
                migrations.AlterField(
                    model_name="notificationevent",
                    name="deduplication_key",
                    field=PortableCharField(
                        blank=True, db_column="matter", db_index=True, max_length=96
                    ),
                ),
                migrations.AlterField(
                    model_name="notificationevent",
                    name="event",
                    field=models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="notification",
                        to="audit.auditevent",
                    ),
                ),
                migrations.AlterField(
                    model_name="notificationpreference",
                    name="user",
                    field=models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notification_preferences",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                migrations.AlterField(
                    model_name="webhook",
                    name="last_error",
                    field=PortableTextField(blank=True, db_column="problem"),
                ),
                migrations.AlterField(
                    model_name="webhook",
                    name="secret_created_at",
                    field=models.DateTimeField(
                        db_column="secret_made_at", default=django.utils.timezone.now
                    ),
                ),
                migrations.AlterField(
                    model_name="webhook",
                    name="secret_request_key",
                    field=PortableCharField(db_column="secret_request", max_length=32),
                ),
                migrations.AddConstraint(
                    model_name="delivery",
                    constraint=models.UniqueConstraint(
                        fields=("notification", "recipient"), name="mailed_once"
                    ),
                ),
                migrations.AddConstraint(
                    model_name="delivery",
                    constraint=models.UniqueConstraint(
                        fields=("notification", "webhook"), name="called_once"
                    ),
                ),
                migrations.AddConstraint(
                    model_name="notice",
                    constraint=models.UniqueConstraint(
                        fields=("notification", "recipient"), name="listed_once"
                    ),
                ),
                migrations.AlterModelTable(
                    name="auditcursor",
                    table="notifications_bookmark",
                ),
                migrations.AlterModelTable(
                    name="notificationevent",
                    table="notifications_news",
                ),
                migrations.AlterModelTable(
                    name="notificationpreference",
                    table="notifications_choice",
                ),
            ],
        ),
    ]
