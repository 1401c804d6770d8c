from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("notifications", "0003_registry_topic"),
    ]

    operations = [
        migrations.AlterField(
            model_name="webhook",
            name="previous_secret",
            field=models.TextField(blank=True),
        ),
        migrations.AlterField(
            model_name="webhook",
            name="secret",
            field=models.TextField(),
        ),
    ]
