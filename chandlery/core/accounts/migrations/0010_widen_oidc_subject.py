from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def widen_subject(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    if editor.connection.vendor == "postgresql":
        editor.execute("ALTER TABLE socialaccount_socialaccount ALTER COLUMN uid TYPE varchar")


class Migration(migrations.Migration):
    """Makes room for the issuer's prefix before the longest subject that allauth accepts."""

    dependencies = [
        ("accounts", "0009_rename_models_and_fields"),
        ("socialaccount", "0006_alter_socialaccount_extra_data"),
    ]
    operations = [migrations.RunPython(widen_subject, migrations.RunPython.noop)]
