from django.db import migrations

import accounts.sealing


class Migration(migrations.Migration):
    dependencies = [
        ("notifications", "0003_registry_topic"),
    ]

    operations = [
        migrations.AlterField(
            model_name="webhook",
            name="previous_secret",
            field=accounts.sealing.SealedField(blank=True),
        ),
        migrations.AlterField(
            model_name="webhook",
            name="secret",
            field=accounts.sealing.SealedField(),
        ),
    ]
