"""Encrypts what webhooks stored as plain text, and finds each one's owner in the audit record."""

from typing import Any

from django.db import migrations

from chandlery.core.accounts.encryption import encrypt


def seal_plain_values(apps: Any, _: object) -> None:
    for hook in apps.get_model("notifications", "Webhook").objects.all():
        for name in ("sealed_url", "sealed_secret", "sealed_previous_secret"):
            if (stored := getattr(hook, name)) and not stored.startswith("sealed:"):
                setattr(hook, name, encrypt(stored))
        hook.save()


def find_owners(apps: Any, _: object) -> None:
    users = apps.get_model("accounts", "User").objects
    done = apps.get_model("audit", "Event").objects.filter(outcome="done").order_by("-id")
    for hook in apps.get_model("notifications", "Webhook").objects.all():
        for event in done.filter(uid=hook.uid, action__in=("webhook.create", "webhook.edit")):
            if event.action == "webhook.create" or "url" in event.detail.get("after", {}):
                hook.owner = users.filter(email=event.actor).first()
                hook.save()
                break


class Migration(migrations.Migration):
    dependencies = [
        ("notifications", "0006_webhook_owner"),
    ]

    # This and the earlier migrations look the audit model up by its old name.
    run_before = [("audit", "0004_rename_models_and_fields")]

    operations = [
        migrations.RunPython(seal_plain_values, migrations.RunPython.noop),
        migrations.RunPython(find_owners, migrations.RunPython.noop),
    ]
