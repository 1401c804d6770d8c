from django.db import migrations

from chandlery.core.db.fields import PortableCharField


class Migration(migrations.Migration):
    dependencies = [
        ("notifications", "0009_rename_models_and_fields"),
    ]

    operations = [
        migrations.AlterField(
            model_name="notificationevent",
            name="topic",
            field=PortableCharField(
                blank=True,
                choices=[
                    ("waiting", "Waiting for approval"),
                    ("expiring", "About to expire"),
                    ("decided", "Decided"),
                    ("comment", "Comments"),
                    ("finished", "Operation finished"),
                    ("failed", "Operation failed"),
                    ("degraded", "Service degraded"),
                    ("backup-failed", "Backup failed"),
                    ("near-limit", "Nearing a limit"),
                    ("registry", "Registry needs attention"),
                    ("credentials", "Token or kubeconfig expiring"),
                    ("webhook-paused", "Webhook paused"),
                    ("data-plane", "Data plane needs attention"),
                ],
                max_length=16,
            ),
        ),
        migrations.AlterField(
            model_name="notificationpreference",
            name="topic",
            field=PortableCharField(
                choices=[
                    ("waiting", "Waiting for approval"),
                    ("expiring", "About to expire"),
                    ("decided", "Decided"),
                    ("comment", "Comments"),
                    ("finished", "Operation finished"),
                    ("failed", "Operation failed"),
                    ("degraded", "Service degraded"),
                    ("backup-failed", "Backup failed"),
                    ("near-limit", "Nearing a limit"),
                    ("registry", "Registry needs attention"),
                    ("credentials", "Token or kubeconfig expiring"),
                    ("webhook-paused", "Webhook paused"),
                    ("data-plane", "Data plane needs attention"),
                ],
                max_length=16,
            ),
        ),
    ]
