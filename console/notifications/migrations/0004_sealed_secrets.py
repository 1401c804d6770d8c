from django.db import migrations

from chandlery.core.db.fields import PortableTextField


class Migration(migrations.Migration):
    dependencies = [
        ("notifications", "0003_registry_topic"),
    ]

    operations = [
        migrations.AlterField(
            model_name="webhook",
            name="previous_secret",
            field=PortableTextField(blank=True),
        ),
        migrations.AlterField(
            model_name="webhook",
            name="secret",
            field=PortableTextField(),
        ),
    ]
