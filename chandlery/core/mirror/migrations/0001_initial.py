from django.db import migrations, models

from chandlery.core.db.fields import PortableCharField, PortableJSONField, PortableTextField


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Tombstone",
            fields=[
                ("uid", PortableCharField(max_length=64, primary_key=True, serialize=False)),
                ("at", models.DateTimeField(auto_now_add=True, db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Watch",
            fields=[
                ("kind", PortableCharField(max_length=64, primary_key=True, serialize=False)),
                ("current_at", models.DateTimeField(null=True)),
                ("problem", PortableTextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Backup",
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
                    models.UniqueConstraint(fields=("namespace", "name"), name="backup_name")
                ],
            },
        ),
        migrations.CreateModel(
            name="Binding",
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
                    models.UniqueConstraint(fields=("namespace", "name"), name="binding_name")
                ],
            },
        ),
        migrations.CreateModel(
            name="Connectivity",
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
            ],
            options={
                "abstract": False,
                "constraints": [
                    models.UniqueConstraint(fields=("namespace", "name"), name="connectivity_name")
                ],
            },
        ),
        migrations.CreateModel(
            name="DataPlane",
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
            ],
            options={
                "abstract": False,
                "constraints": [
                    models.UniqueConstraint(fields=("namespace", "name"), name="dataplane_name")
                ],
            },
        ),
        migrations.CreateModel(
            name="Operation",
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
                ("phase", PortableCharField(blank=True, max_length=24)),
                ("decision", PortableCharField(blank=True, max_length=16)),
                ("awaits_decision", models.BooleanField()),
                ("type", PortableCharField(max_length=32)),
                ("urgent", models.BooleanField()),
                ("risk", PortableCharField(blank=True, max_length=8)),
                ("scheduled", models.BooleanField(db_index=True)),
                ("stuck_at", models.DateTimeField(db_index=True, null=True)),
            ],
            options={
                "abstract": False,
                "indexes": [
                    models.Index(
                        fields=["awaits_decision", "-urgent", "created_at"],
                        name="mirror_oper_awaits__ee1a4e_idx",
                    ),
                    models.Index(fields=["name"], name="mirror_oper_name_e64801_idx"),
                    models.Index(
                        fields=["namespace", "created_at"], name="mirror_oper_namespa_d320d6_idx"
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("namespace", "name"), name="operation_name")
                ],
            },
        ),
        migrations.CreateModel(
            name="Plan",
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
            ],
            options={
                "abstract": False,
                "constraints": [
                    models.UniqueConstraint(fields=("namespace", "name"), name="plan_name")
                ],
            },
        ),
        migrations.CreateModel(
            name="Service",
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
                ("display_name", PortableCharField(max_length=253)),
                ("class_name", PortableCharField(max_length=253)),
                ("plan_name", PortableCharField(max_length=253)),
                ("phase", PortableCharField(max_length=16)),
                ("rank", models.PositiveSmallIntegerField()),
                ("generation", models.BigIntegerField()),
                ("since", models.DateTimeField()),
                ("backups_failing", models.BooleanField(db_index=True)),
                ("addresses", PortableTextField(blank=True)),
                ("troubles", PortableJSONField()),
                ("placed", models.BooleanField()),
                ("observed_at", models.DateTimeField(db_index=True, null=True)),
                ("plan_revision", PortableCharField(blank=True, max_length=63)),
                ("behind", models.BooleanField(db_index=True)),
                ("cpu_millicores", models.BigIntegerField()),
                ("memory_bytes", models.BigIntegerField()),
                ("metered_since", models.DateTimeField(null=True)),
            ],
            options={
                "abstract": False,
                "indexes": [
                    models.Index(
                        fields=["rank", "namespace", "name"], name="mirror_serv_rank_9f140d_idx"
                    ),
                    models.Index(fields=["phase"], name="mirror_serv_phase_bf014c_idx"),
                    models.Index(fields=["plan_name"], name="mirror_serv_plan_na_029e4a_idx"),
                    models.Index(fields=["name"], name="mirror_serv_name_212dd7_idx"),
                    models.Index(fields=["created_at"], name="mirror_serv_created_e514cd_idx"),
                    models.Index(fields=["since"], name="mirror_serv_since_ac60dc_idx"),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("namespace", "name"), name="service_name")
                ],
            },
        ),
        migrations.CreateModel(
            name="ServiceClass",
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
            ],
            options={
                "abstract": False,
                "constraints": [
                    models.UniqueConstraint(fields=("namespace", "name"), name="serviceclass_name")
                ],
            },
        ),
    ]
