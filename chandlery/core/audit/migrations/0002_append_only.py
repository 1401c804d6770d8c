from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

_VERBS = ("update", "delete")
_MESSAGE = "Audit events are never changed or removed."
_SQLITE = [
    f"CREATE TRIGGER audit_event_no_{verb} BEFORE {verb} ON audit_event"
    f" BEGIN SELECT RAISE(ABORT, '{_MESSAGE}'); END"
    for verb in _VERBS
]
_POSTGRESQL = [
    "CREATE FUNCTION audit_refuse() RETURNS trigger LANGUAGE plpgsql AS"
    f" $$ BEGIN RAISE integrity_constraint_violation USING MESSAGE = '{_MESSAGE}'; END $$",
    "CREATE TRIGGER audit_event_no_update BEFORE UPDATE ON audit_event EXECUTE FUNCTION audit_refuse()",
    "CREATE TRIGGER audit_event_no_delete BEFORE DELETE OR TRUNCATE ON audit_event EXECUTE FUNCTION audit_refuse()",
]


def guard(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in _SQLITE if editor.connection.vendor == "sqlite" else _POSTGRESQL:
        editor.execute(statement)


def unguard(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    if editor.connection.vendor == "sqlite":
        for verb in _VERBS:
            editor.execute(f"DROP TRIGGER audit_event_no_{verb}")
    else:
        editor.execute("DROP FUNCTION audit_refuse CASCADE")


class Migration(migrations.Migration):
    """SQLite drops triggers when Django rebuilds their table: such a migration must repeat this."""

    dependencies = [("audit", "0001_initial")]
    operations = [migrations.RunPython(guard, unguard)]
