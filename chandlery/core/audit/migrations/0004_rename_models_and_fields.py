from django.db import migrations

from chandlery.core.db.fields import PortableCharField


class Migration(migrations.Migration):
    """Changes Python names only. Tables, columns, indexes and constraints keep theirs."""

    dependencies = [
        ("audit", "0003_api_door"),
        # It looks the model up by its old name.
        ("accounts", "0006_end_access_without_role"),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameModel(
                    old_name="Event",
                    new_name="AuditEvent",
                ),
                migrations.RenameField(
                    model_name="auditevent",
                    old_name="door",
                    new_name="source",
                ),
                migrations.AlterField(
                    model_name="auditevent",
                    name="source",
                    field=PortableCharField(
                        choices=[
                            ("console", "Console"),
                            ("api", "REST API"),
                            ("command-line", "Command line"),
                            ("kubectl", "kubectl"),
                            ("cluster", "Seen in the cluster"),
                        ],
                        db_column="door",
                        max_length=16,
                    ),
                ),
                migrations.AlterModelTable(
                    name="auditevent",
                    table="audit_event",
                ),
            ],
        ),
    ]
