"""Reports the health of Chandlery's own components."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from django.conf import settings
from django.utils import timezone

from chandlery.adapters.https_certificate import HttpsCertificate
from chandlery.contract.kinds.data_plane import CheckState
from chandlery.core.mirror.models import WatchStatus
from chandlery.core.mirror.queries import get_mirror_freshness
from chandlery.core.ui.badges import Badge
from console.notifications.health import ComponentHealth, mail_health, webhook_health, worker_health
from services.queries import planes_by_name

# Three missed heartbeats.
_CONTROLLER_HEARTBEAT_TIMEOUT = timedelta(seconds=90)
_BADGES = {
    "good": Badge("Working", "circle-check", "good"),
    "warn": Badge("Needs a look", "triangle-alert", "warn"),
    "bad": Badge("Not working", "octagon-alert", "bad"),
}
_HEALTH_BY_CHECK_STATE: dict[CheckState, Literal["good", "warn", "bad"]] = {
    CheckState.OK: "good",
    CheckState.WARNING: "warn",
    CheckState.CRITICAL: "bad",
}


@dataclass(frozen=True)
class ComponentStatus:
    name: str
    purpose: str
    health: ComponentHealth
    outage_impact: str
    """What it means for people while it is down."""

    @property
    def badge(self) -> Badge:
        return _BADGES[self.health.state]


def list_component_statuses() -> list[ComponentStatus]:
    return [
        *_list_controller_statuses(),
        *_list_check_statuses(),
        ComponentStatus(
            "Mirror",
            "Copies the cluster into the pages",
            _mirror_health(),
            "Pages show old data. Databases and kubectl are not affected.",
        ),
        ComponentStatus(
            "Worker",
            "Tells people what happened",
            worker_health(),
            "Notifications wait, and are sent when it is back.",
        ),
        ComponentStatus(
            "Mail", "Sent by the worker", mail_health(), "The bell still lists everything."
        ),
        ComponentStatus("Webhooks", "Sent by the worker", webhook_health(), ""),
        *_list_https_statuses(),
        *_list_isolation_statuses(),
    ]


def _list_check_statuses() -> list[ComponentStatus]:
    planes, statuses = planes_by_name(), []
    for name, plane in sorted(planes.items()):
        for check in plane.status.checks:
            state = _HEALTH_BY_CHECK_STATE[check.state]
            health = ComponentHealth(state, check.message, plane.status.last_observed_at)
            purpose = f"{check.purpose} ({name})" if len(planes) > 1 else check.purpose
            statuses.append(ComponentStatus(check.title, purpose, health, ""))
    return statuses


def _list_https_statuses() -> list[ComponentStatus]:
    if not (settings.HTTPS.host and settings.HTTPS.url):
        return []
    certificate = HttpsCertificate(settings.HOME, settings.HTTPS.host, settings.HTTPS.files)
    now = timezone.now()
    try:
        problem, expiry = certificate.describe_problem(), certificate.expires_at
    except (OSError, ValueError) as error:
        health = ComponentHealth("warn", f"The certificate cannot be checked: {error}", None)
    else:
        if problem:
            health = ComponentHealth("warn" if expiry > now else "bad", problem, now)
        else:
            health = ComponentHealth("good", f"It is valid until {expiry:%Y-%m-%d}.", now)
    impact = "Browsers and the CLI refuse to connect. Databases are not affected."
    return [ComponentStatus("HTTPS certificate", f"For {settings.HTTPS.host}", health, impact)]


def _list_isolation_statuses() -> list[ComponentStatus]:
    """Lists the planes that cannot keep services apart. The catalog describes the others."""
    return [
        ComponentStatus(
            "Isolation",
            f"Keeps the services on {name} apart",
            ComponentHealth("warn", " ".join(status.unenforced), status.last_observed_at),
            "Databases serve, but one tenant can harm the others.",
        )
        for name, plane in sorted(planes_by_name().items())
        if (status := plane.status).unenforced
    ]


def _list_controller_statuses() -> list[ComponentStatus]:
    impact = "Databases serve and fail over, but no service, operation or backup starts."
    beats = {name: plane.status.last_observed_at for name, plane in planes_by_name().items()}
    if not beats:
        health = ComponentHealth("bad", "The catalog has no data plane to report on.", None)
        return [ComponentStatus("Controller", "Runs the databases", health, impact)]
    statuses, mirror_stale = [], get_mirror_freshness().stale
    for name, beat in sorted(beats.items()):
        if mirror_stale:
            health = ComponentHealth(
                "warn", "Unknown while the mirror does not follow the cluster.", beat
            )
        elif beat is None or timezone.now() - beat > _CONTROLLER_HEARTBEAT_TIMEOUT:
            state = "stopped reporting" if beat else "never reported"
            health = ComponentHealth("bad", f"The controller has {state}.", beat)
        else:
            health = ComponentHealth("good", "The controller reports every 30 seconds.", beat)
        statuses.append(
            ComponentStatus("Controller", f"Runs the data plane {name}", health, impact)
        )
    return statuses


def _mirror_health() -> ComponentHealth:
    freshness = get_mirror_freshness()
    if not freshness.stale:
        return ComponentHealth("good", "The mirror follows the cluster.", freshness.as_of)
    problem = (
        WatchStatus.objects.exclude(last_error="").values_list("last_error", flat=True).first()
    )
    return ComponentHealth("bad", problem or "The mirror has stopped reporting.", freshness.as_of)
