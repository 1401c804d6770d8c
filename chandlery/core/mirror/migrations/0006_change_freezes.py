from django.db import migrations, models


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
                ("uid", models.CharField(max_length=64, unique=True)),
                ("namespace", models.CharField(blank=True, max_length=63)),
                ("name", models.CharField(max_length=253)),
                ("resource_version", models.BigIntegerField()),
                ("created_at", models.DateTimeField()),
                ("manifest", models.JSONField()),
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
