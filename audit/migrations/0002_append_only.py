from django.db import migrations

_REFUSE = """
CREATE TRIGGER audit_event_no_{0} BEFORE {0} ON audit_event
BEGIN SELECT RAISE(ABORT, 'Audit events are never changed or removed.'); END
"""


class Migration(migrations.Migration):
    """SQLite drops triggers when Django rebuilds their table: such a migration must repeat this."""

    dependencies = [("audit", "0001_initial")]
    operations = [
        migrations.RunSQL([_REFUSE.format(verb)], [f"DROP TRIGGER audit_event_no_{verb}"])
        for verb in ("update", "delete")
    ]
