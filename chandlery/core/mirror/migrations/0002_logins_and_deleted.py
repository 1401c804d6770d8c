from django.db import migrations, models

from chandlery.core.db.fields import PortableCharField, PortableJSONField


class Migration(migrations.Migration):
    dependencies = [
        ("mirror", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="service",
            name="near_limit",
            field=models.BooleanField(db_index=True, default=False),
        ),
        migrations.CreateModel(
            name="Deleted",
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
                ("service_name", PortableCharField(max_length=253)),
                ("service_uid", PortableCharField(blank=True, db_index=True, max_length=64)),
            ],
            options={
                "abstract": False,
                "constraints": [
                    models.UniqueConstraint(fields=("namespace", "name"), name="deleted_name")
                ],
            },
        ),
        migrations.CreateModel(
            name="Login",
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
                ("service_name", PortableCharField(max_length=253)),
                ("service_uid", PortableCharField(blank=True, db_index=True, max_length=64)),
            ],
            options={
                "abstract": False,
                "constraints": [
                    models.UniqueConstraint(fields=("namespace", "name"), name="login_name")
                ],
            },
        ),
        migrations.CreateModel(
            name="Policy",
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
                ("service_name", PortableCharField(max_length=253)),
                ("service_uid", PortableCharField(blank=True, db_index=True, max_length=64)),
            ],
            options={
                "abstract": False,
                "constraints": [
                    models.UniqueConstraint(fields=("namespace", "name"), name="policy_name")
                ],
            },
        ),
    ]
