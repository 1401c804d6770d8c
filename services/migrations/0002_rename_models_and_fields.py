import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    """Changes Python names only. Tables, columns, indexes and constraints keep theirs."""

    dependencies = [
        ("services", "0001_initial"),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameField(
                    model_name="comment",
                    old_name="at",
                    new_name="created_at",
                ),
                migrations.AlterField(
                    model_name="comment",
                    name="created_at",
                    field=models.DateTimeField(db_column="at", default=django.utils.timezone.now),
                ),
            ],
        ),
    ]
