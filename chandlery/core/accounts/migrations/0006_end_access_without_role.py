"""Ends the tokens, sessions and kubeconfigs that outlived their holder's last role."""

from collections import defaultdict
from datetime import datetime
from typing import Any

from django.db import migrations
from django.db.models import F


def times_left_without_role(events: Any) -> dict[str, datetime]:
    """Replays the audit record. By email: when deleting a project last took a person's last role."""
    places = defaultdict[str, set[tuple[str, str]]](set)
    times = {}
    gains, losses = (
        ("member.set-role", "organization.add-admin"),
        ("member.remove", "organization.remove-admin"),
    )
    changes = events.filter(outcome="done", action__in=(*gains, *losses, "project.delete"))
    for event in changes.order_by("id").iterator():
        place = ("project", event.namespace) if event.namespace else ("admin", event.organization)
        if event.action in gains:
            places[event.name].add(place)
        elif event.action in losses:
            places[event.name].discard(place)
        else:
            for email, held in places.items():
                if held == {place}:
                    times[email] = event.at
                held.discard(place)
    return times


def end_access(apps: Any, _: object) -> None:
    events = apps.get_model("audit", "Event").objects
    people = apps.get_model("accounts", "User").objects.filter(is_token=False)
    personal = apps.get_model("accounts", "Token").objects.filter(project=None)
    without_role = people.filter(staff_role="", memberships=None, administered=None)
    ended = set(personal.filter(user__in=without_role))
    # Also those that a later invitation has brought back to life.
    for email, at in times_left_without_role(events).items():
        ended.update(personal.filter(user__email=email, made_at__lt=at))
    for token in ended:
        events.create(
            actor="operator",
            door="command-line",
            action="token.revoke",
            name=f"{token.name} ({token.prefix}…)",
            detail={"message": f"It outlived the last role of {token.user.email}."},
        )
        token.delete()
    without_role.update(kubeconfigs_to_revoke=True, session_epoch=F("session_epoch") + 1)


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0005_kubeconfigs_to_revoke"),
        ("audit", "0003_api_door"),
    ]

    operations = [
        migrations.RunPython(end_access, migrations.RunPython.noop),
    ]
