"""Identifies the user or token on whose behalf a request runs."""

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
    """The user or token that makes one request."""

    user: User
    source: AuditEvent.Source = AuditEvent.Source.CONSOLE
    request_id: str = field(default_factory=lambda: uuid4().hex)
    token: Token | None = None
    dry_run: bool = False
    """If set, commands run all their checks, but store and audit nothing."""

    @cached_property
    def origin(self) -> AuditOrigin:
        return AuditOrigin(
            self.user.email, self.source, self.request_id, str(self.token or ""), self.dry_run
        )

    @cached_property
    def memberships(self) -> dict[str, Membership]:
        """Returns the actor's memberships by namespace."""
        if self.token and (project := self.token.project):
            # Never saved, so that tokens do not appear among a project's members.
            membership = Membership(user=self.user, project=project, role=self.token.role)
            return {project.namespace: membership}
        rows = self.user.memberships.select_related("project__organization")
        return {row.project.namespace: row for row in rows.order_by("project__namespace")}

    @cached_property
    def administered_organizations(self) -> dict[str, Organization]:
        """Returns the organizations that the actor administers, by slug."""
        return {org.slug: org for org in self.user.administered_organizations.order_by("name")}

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
    default = Actor(request.user, request_id=get_request_id(request))
    actor: Actor = vars(request).setdefault("actor", default)
    return actor


def anonymous_origin(request: HttpRequest, actor_name: str) -> AuditOrigin:
    """Returns the audit origin of a request whose sender is not signed in."""
    return AuditOrigin(actor_name, AuditEvent.Source.CONSOLE, get_request_id(request))
