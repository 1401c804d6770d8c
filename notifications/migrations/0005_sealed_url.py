from django.db import migrations

import accounts.sealing


class Migration(migrations.Migration):
    dependencies = [
        ("notifications", "0004_sealed_secrets"),
    ]

    operations = [
        migrations.AlterField(
            model_name="webhook",
            name="url",
            field=accounts.sealing.SealedField(),
        ),
    ]
