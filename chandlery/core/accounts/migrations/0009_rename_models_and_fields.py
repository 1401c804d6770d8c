import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

from chandlery.core.db.fields import PortableCharField


class Migration(migrations.Migration):
    """Changes Python names only. Tables, columns, indexes and constraints keep theirs."""

    dependencies = [
        ("accounts", "0008_letter_last_attempt"),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameModel(
                    old_name="Letter",
                    new_name="QueuedEmail",
                ),
                migrations.RenameField(
                    model_name="queuedemail",
                    old_name="password_of",
                    new_name="password_reset_user",
                ),
                migrations.RenameField(
                    model_name="queuedemail",
                    old_name="problem",
                    new_name="last_error",
                ),
                migrations.RenameField(
                    model_name="token",
                    old_name="made_by",
                    new_name="created_by",
                ),
                migrations.RenameField(
                    model_name="token",
                    old_name="made_at",
                    new_name="created_at",
                ),
                migrations.AlterField(
                    model_name="organization",
                    name="admins",
                    field=models.ManyToManyField(
                        related_name="administered_organizations", to=settings.AUTH_USER_MODEL
                    ),
                ),
                migrations.AlterField(
                    model_name="queuedemail",
                    name="invitation",
                    field=models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="queued_email",
                        to="accounts.invitation",
                    ),
                ),
                migrations.AlterField(
                    model_name="queuedemail",
                    name="last_error",
                    field=PortableCharField(blank=True, db_column="problem", max_length=200),
                ),
                migrations.AlterField(
                    model_name="queuedemail",
                    name="password_reset_user",
                    field=models.OneToOneField(
                        db_column="password_of_id",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                migrations.AlterField(
                    model_name="retirednamespace",
                    name="organization",
                    field=models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="retired_namespaces",
                        to="accounts.organization",
                    ),
                ),
                migrations.AlterField(
                    model_name="token",
                    name="created_at",
                    field=models.DateTimeField(
                        db_column="made_at", default=django.utils.timezone.now
                    ),
                ),
                migrations.AlterField(
                    model_name="token",
                    name="created_by",
                    field=models.ForeignKey(
                        db_column="made_by_id",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="created_tokens",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                migrations.AlterModelTable(
                    name="queuedemail",
                    table="accounts_letter",
                ),
            ],
        ),
    ]
