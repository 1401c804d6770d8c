from django.db import migrations

from chandlery.core.db.fields import PortableTextField


class Migration(migrations.Migration):
    dependencies = [
        ("notifications", "0004_sealed_secrets"),
    ]

    operations = [
        migrations.AlterField(
            model_name="webhook",
            name="url",
            field=PortableTextField(),
        ),
    ]
