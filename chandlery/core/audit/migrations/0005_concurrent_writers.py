from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def drop_insert_lock(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    if editor.connection.vendor == "postgresql":
        editor.execute("DROP FUNCTION IF EXISTS audit_take_turns CASCADE")


class Migration(migrations.Migration):
    """Drops the trigger by which earlier releases made every insert take one global lock."""

    dependencies = [("audit", "0004_rename_models_and_fields")]
    operations = [migrations.RunPython(drop_insert_lock, migrations.RunPython.noop)]
