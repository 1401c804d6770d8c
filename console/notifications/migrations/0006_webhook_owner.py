import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

from chandlery.core.db.fields import PortableTextField


class Migration(migrations.Migration):
    dependencies = [
        ("notifications", "0005_sealed_url"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        # The columns keep their names.
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameField("webhook", "url", "sealed_url"),
                migrations.RenameField("webhook", "secret", "sealed_secret"),
                migrations.RenameField("webhook", "previous_secret", "sealed_previous_secret"),
                migrations.AlterField("webhook", "sealed_url", PortableTextField(db_column="url")),
                migrations.AlterField(
                    "webhook", "sealed_secret", PortableTextField(db_column="secret")
                ),
                migrations.AlterField(
                    "webhook",
                    "sealed_previous_secret",
                    PortableTextField(blank=True, db_column="previous_secret"),
                ),
            ]
        ),
        migrations.AddField(
            model_name="webhook",
            name="owner",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
    ]
