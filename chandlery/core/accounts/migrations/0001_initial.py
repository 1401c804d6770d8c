import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import chandlery.core.accounts.models
from chandlery.core.db.fields import (
    PortableCharField,
    PortableEmailField,
    PortableJSONField,
    PortableSlugField,
)


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="User",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                (
                    "last_login",
                    models.DateTimeField(blank=True, null=True, verbose_name="last login"),
                ),
                ("email", PortableEmailField(max_length=254, unique=True)),
                ("name", PortableCharField(blank=True, max_length=80)),
                (
                    "identity",
                    PortableCharField(
                        default=chandlery.core.accounts.models.new_identity,
                        editable=False,
                        max_length=63,
                        unique=True,
                    ),
                ),
                (
                    "staff_role",
                    PortableCharField(
                        blank=True,
                        choices=[("provider", "Provider"), ("support", "Support")],
                        max_length=16,
                    ),
                ),
                ("is_active", models.BooleanField(default=True)),
                ("session_epoch", models.PositiveIntegerField(default=0)),
                ("group_roles", PortableJSONField(default=dict)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="SetupLink",
            fields=[
                ("token_hash", PortableCharField(max_length=64, primary_key=True, serialize=False)),
            ],
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("email", PortableEmailField(max_length=254)),
                (
                    "staff_role",
                    PortableCharField(
                        blank=True,
                        choices=[("provider", "Provider"), ("support", "Support")],
                        max_length=16,
                    ),
                ),
                (
                    "role",
                    PortableCharField(
                        blank=True,
                        choices=[
                            ("admin", "Admin"),
                            ("developer", "Developer"),
                            ("project-manager", "Project manager"),
                            ("user", "User"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "nonce",
                    PortableCharField(
                        default=chandlery.core.accounts.models.new_nonce, max_length=32, unique=True
                    ),
                ),
                ("expires_at", models.DateTimeField()),
                (
                    "invited_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="invitations",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Letter",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                (
                    "due_at",
                    models.DateTimeField(
                        db_index=True, default=django.utils.timezone.now, null=True
                    ),
                ),
                ("sent_at", models.DateTimeField(null=True)),
                ("problem", PortableCharField(blank=True, max_length=200)),
                (
                    "invitation",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="letter",
                        to="accounts.invitation",
                    ),
                ),
                (
                    "password_of",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Organization",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slug", PortableSlugField(max_length=63, unique=True)),
                ("name", PortableCharField(max_length=80)),
                ("service_limit", models.PositiveBigIntegerField(default=0)),
                ("cpu_budget_millicores", models.PositiveBigIntegerField(default=0)),
                ("memory_budget_bytes", models.PositiveBigIntegerField(default=0)),
                (
                    "admins",
                    models.ManyToManyField(
                        related_name="administered", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="invitation",
            name="organization",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="invitations",
                to="accounts.organization",
            ),
        ),
        migrations.CreateModel(
            name="Project",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("namespace", PortableSlugField(max_length=63, unique=True)),
                ("name", PortableCharField(max_length=80)),
                (
                    "organization",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="projects",
                        to="accounts.organization",
                    ),
                ),
            ],
            options={
                "ordering": ("namespace",),
            },
        ),
        migrations.AddField(
            model_name="invitation",
            name="project",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="invitations",
                to="accounts.project",
            ),
        ),
        migrations.CreateModel(
            name="RetiredNamespace",
            fields=[
                ("namespace", PortableSlugField(max_length=63, primary_key=True, serialize=False)),
                (
                    "organization",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="retired",
                        to="accounts.organization",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    PortableCharField(
                        choices=[
                            ("admin", "Admin"),
                            ("developer", "Developer"),
                            ("project-manager", "Project manager"),
                            ("user", "User"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to="accounts.project",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("user", "project"), name="one_role_a_project")
                ],
            },
        ),
    ]
