"""What surrounds every page. Each part is fetched only if a template asks for it."""

from dataclasses import dataclass
from functools import cached_property

from django.http import HttpRequest

from accounts.actor import actor_of
from accounts.models import Project
from accounts.policy import Action, allowed
from approvals.queries import waiting
from contract.meta import Json
from mirror.queries import Freshness, freshness
from ui.theme import THEMES, theme_of

_SECTIONS = {
    "catalog:usage": "usage",
    "catalog:all-usage": "all-usage",
    "catalog:overview": "plans",
    "catalog:revisions": "plans",
    "services:create": "catalog",
    "services:operations": "operations",
    "services:operation": "operations",
    "services:fleet": "fleet",
}


@dataclass(frozen=True)
class Frame:
    request: HttpRequest

    @property
    def section(self) -> str:
        match = self.request.resolver_match
        return _SECTIONS.get(match.view_name, match.app_name) if match else ""

    @property
    def here(self) -> str:
        """A page to come back to. The address that a form was sent to may not be one."""
        return self.request.get_full_path() if self.request.method == "GET" else "/"

    @cached_property
    def namespace(self) -> str:
        match = self.request.resolver_match
        return str(match.kwargs.get("namespace", "")) if match else ""

    @cached_property
    def can(self) -> set[Action]:
        return allowed(actor_of(self.request), self.namespace)

    @cached_property
    def projects(self) -> list[Project]:
        return [each.project for each in actor_of(self.request).memberships.values()]

    @cached_property
    def project(self) -> Project | None:
        """The project in the URL if it may be seen, or else the person's first."""
        own = next((each for each in self.projects if each.namespace == self.namespace), None)
        if (
            own is None
            and self.namespace
            and Action.OVERSEE in self.can
            and self.section != "approvals"
        ):
            own = (
                Project.objects.select_related("organization")
                .filter(namespace=self.namespace)
                .first()
            )
        return own or next(iter(self.projects), None)

    @cached_property
    def role(self) -> str:
        actor = actor_of(self.request)
        membership = actor.memberships.get(self.project.namespace) if self.project else None
        return actor.user.get_staff_role_display() or (
            membership.get_role_display() if membership else ""
        )

    @cached_property
    def waiting(self) -> int:
        return waiting().count()

    @cached_property
    def freshness(self) -> Freshness:
        return freshness()


def frame(request: HttpRequest) -> Json:
    return {"frame": Frame(request), "theme": theme_of(request), "themes": THEMES}
