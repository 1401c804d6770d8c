from django.db import migrations


class Migration(migrations.Migration):
    """Changes Python names only. Tables, columns, indexes and constraints keep theirs."""

    dependencies = [
        ("rest", "0001_initial"),
    ]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameModel(
                    old_name="Receipt",
                    new_name="IdempotencyRecord",
                ),
                migrations.AlterModelTable(
                    name="idempotencyrecord",
                    table="rest_receipt",
                ),
            ],
        ),
    ]
