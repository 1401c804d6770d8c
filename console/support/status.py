"""The health of Chandlery's own parts."""

from dataclasses import dataclass
from datetime import timedelta

from django.utils import timezone

from chandlery.core.mirror.models import Watch
from chandlery.core.mirror.queries import freshness
from chandlery.core.ui.badges import Badge
from console.notifications.health import Health, mail_health, webhook_health, worker_health
from services.queries import planes_by_name

# Three of its heartbeats.
_CONTROLLER_SILENT_AFTER = timedelta(seconds=90)
_BADGES = {
    "good": Badge("Working", "circle-check", "good"),
    "warn": Badge("Needs a look", "triangle-alert", "warn"),
    "bad": Badge("Not working", "octagon-alert", "bad"),
}


@dataclass(frozen=True)
class Part:
    name: str
    purpose: str
    health: Health
    outage_impact: str
    """What it means for people while it is down."""

    @property
    def badge(self) -> Badge:
        return _BADGES[self.health.state]


def parts() -> list[Part]:
    return [
        *_controllers(),
        Part(
            "Mirror",
            "Copies the cluster into the pages",
            _mirror(),
            "Pages show old data. Databases and kubectl are not affected.",
        ),
        Part(
            "Worker",
            "Tells people what happened",
            worker_health(),
            "Notifications wait, and are sent when it is back.",
        ),
        Part("Mail", "Sent by the worker", mail_health(), "The bell still lists everything."),
        Part("Webhooks", "Sent by the worker", webhook_health(), ""),
    ]


def _controllers() -> list[Part]:
    otherwise = "Databases serve and fail over, but no service, operation or backup starts."
    beats = {name: each.status.last_observed_at for name, each in planes_by_name().items()}
    if not beats:
        health = Health("bad", "The catalog has no data plane for it to report on.", None)
        return [Part("Controller", "Runs the databases", health, otherwise)]
    found, blind = [], freshness().stale
    for name, beat in sorted(beats.items()):
        if blind:
            health = Health("warn", "Unknown while the mirror does not follow the cluster.", beat)
        elif beat is None or timezone.now() - beat > _CONTROLLER_SILENT_AFTER:
            health = Health(
                "bad", "It has stopped reporting." if beat else "It has never reported.", beat
            )
        else:
            health = Health("good", "It reports every 30 seconds.", beat)
        found.append(Part("Controller", f"Runs the data plane {name}", health, otherwise))
    return found


def _mirror() -> Health:
    now = freshness()
    if not now.stale:
        return Health("good", "It follows the cluster.", now.as_of)
    problem = Watch.objects.exclude(problem="").values_list("problem", flat=True).first()
    return Health("bad", problem or "It has stopped reporting.", now.as_of)
