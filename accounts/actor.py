from dataclasses import dataclass
from functools import cached_property

from django.http import HttpRequest

from accounts.models import Membership, User
from adapters.kube.reader import RuntimeReader
from adapters.kube.repository import DesiredStateRepository
from audit.models import Event
from audit.record import Origin
from mirror.connection import cluster


@dataclass(frozen=True)
class Actor:
    """One person, for the length of one request."""

    user: User
    door: Event.Door = Event.Door.CONSOLE

    @cached_property
    def origin(self) -> Origin:
        return Origin(self.user.email, self.door)

    @cached_property
    def memberships(self) -> dict[str, Membership]:
        """By namespace."""
        found = self.user.memberships.select_related("project__organization").order_by(
            "project__namespace"
        )
        return {each.project.namespace: each for each in found}

    @property
    def repository(self) -> DesiredStateRepository:
        return DesiredStateRepository(cluster(), self.user.subject)

    @property
    def reader(self) -> RuntimeReader:
        return RuntimeReader(cluster(), self.user.subject)


def actor_of(request: HttpRequest) -> Actor:
    assert isinstance(request.user, User)
    actor: Actor = vars(request).setdefault("actor", Actor(request.user))
    return actor
