from dataclasses import dataclass, field
from functools import cached_property
from uuid import uuid4

from django.http import HttpRequest

from chandlery.adapters.kube.dry_run import DryRunRepository
from chandlery.adapters.kube.reader import LiveReader
from chandlery.adapters.kube.repository import DesiredStateRepository
from chandlery.core.accounts.models import Membership, Organization, Token, User
from chandlery.core.audit.models import AuditEvent
from chandlery.core.audit.record import AuditOrigin
from chandlery.core.mirror.connection import get_cluster, get_controller_endpoint
from chandlery.core.ui.middleware import get_request_id


@dataclass(frozen=True)
class Actor:
    """One person or token, for the length of one request."""

    user: User
    source: AuditEvent.Source = AuditEvent.Source.CONSOLE
    request_id: str = field(default_factory=lambda: uuid4().hex)
    token: Token | None = None
    dry_run: bool = False
    """Its commands check all that they would, and store and record nothing."""

    @cached_property
    def origin(self) -> AuditOrigin:
        return AuditOrigin(
            self.user.email, self.source, self.request_id, str(self.token or ""), self.dry_run
        )

    @cached_property
    def memberships(self) -> dict[str, Membership]:
        """By namespace."""
        if self.token and (project := self.token.project):
            # Never stored, so that no list of a project's people shows a token.
            held = Membership(user=self.user, project=project, role=self.token.role)
            return {project.namespace: held}
        found = self.user.memberships.select_related("project__organization").order_by(
            "project__namespace"
        )
        return {each.project.namespace: each for each in found}

    @cached_property
    def administered_organizations(self) -> dict[str, Organization]:
        """Those that they administer, by slug."""
        return {each.slug: each for each in self.user.administered_organizations.order_by("name")}

    @property
    def repository(self) -> DesiredStateRepository:
        if self.dry_run:
            return self.dry_run_repository
        return DesiredStateRepository(get_cluster(), self.user.subject)

    @cached_property
    def dry_run_repository(self) -> DryRunRepository:
        return DryRunRepository(get_cluster(), self.user.subject)

    @property
    def reader(self) -> LiveReader:
        return LiveReader(get_cluster, get_controller_endpoint, self.user.subject)


def get_actor(request: HttpRequest) -> Actor:
    assert isinstance(request.user, User)
    fresh = Actor(request.user, request_id=get_request_id(request))
    actor: Actor = vars(request).setdefault("actor", fresh)
    return actor


def anonymous_origin(request: HttpRequest, who: str) -> AuditOrigin:
    """For a request that nobody who is signed in has made."""
    return AuditOrigin(who, AuditEvent.Source.CONSOLE, get_request_id(request))
