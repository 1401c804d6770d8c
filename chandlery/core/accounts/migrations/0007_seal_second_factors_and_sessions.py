"""Encrypts second factors that were stored as plain text, and all sessions."""

from typing import Any

from django.db import migrations
from django.utils import timezone

from chandlery.core.accounts.encryption import encrypt
from chandlery.core.accounts.sign_in.sessions import hash_session_key


def seal_second_factors(apps: Any, _: object) -> None:
    for factor in apps.get_model("mfa", "Authenticator").objects.all():
        for key in factor.data.keys() & {"secret", "seed"}:
            if not factor.data[key].startswith("sealed:"):
                factor.data[key] = encrypt(factor.data[key])
        factor.save(update_fields=["data"])


def seal_sessions(apps: Any, _: object) -> None:
    sessions = apps.get_model("sessions", "Session").objects
    live = list(sessions.filter(expire_date__gt=timezone.now()))
    sessions.all().delete()
    for row in live:
        row.session_key, row.session_data = (
            hash_session_key(row.session_key),
            encrypt(row.session_data),
        )
    sessions.bulk_create(live, batch_size=500)


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0006_end_access_without_role"),
        ("mfa", "0003_authenticator_type_uniq"),
        ("sessions", "0001_initial"),
    ]

    operations = [
        migrations.RunPython(seal_second_factors, migrations.RunPython.noop),
        migrations.RunPython(seal_sessions, migrations.RunPython.noop),
    ]
