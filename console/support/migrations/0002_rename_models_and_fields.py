import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    """Changes Python names only. Tables, columns, indexes and constraints keep theirs."""

    dependencies = [
        ("desk", "0001_initial"),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameModel(
                    old_name="Note",
                    new_name="StaffNote",
                ),
                migrations.RenameField(
                    model_name="staffnote",
                    old_name="at",
                    new_name="created_at",
                ),
                migrations.AlterField(
                    model_name="staffnote",
                    name="created_at",
                    field=models.DateTimeField(db_column="at", default=django.utils.timezone.now),
                ),
                migrations.AlterModelTable(
                    name="staffnote",
                    table="desk_note",
                ),
            ],
        ),
    ]
