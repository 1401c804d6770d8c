from django.db import migrations, models

from chandlery.core.db.fields import PortableCharField, PortableJSONField


class Migration(migrations.Migration):
    dependencies = [
        ("mirror", "0005_lists_and_marks"),
    ]

    operations = [
        migrations.CreateModel(
            name="Freeze",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("uid", PortableCharField(max_length=64, unique=True)),
                ("namespace", PortableCharField(blank=True, max_length=63)),
                ("name", PortableCharField(max_length=253)),
                ("resource_version", models.BigIntegerField()),
                ("created_at", models.DateTimeField()),
                ("manifest", PortableJSONField()),
                ("starts_at", models.DateTimeField()),
                ("ends_at", models.DateTimeField()),
            ],
            options={
                "abstract": False,
                "constraints": [
                    models.UniqueConstraint(fields=("namespace", "name"), name="freeze_name")
                ],
            },
        ),
    ]
