"""The data of the layout around every page. Each part is fetched only if a template uses it."""

from dataclasses import dataclass
from functools import cached_property

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_safe

from approvals.queries import list_pending_approvals
from chandlery.contract.meta import Json
from chandlery.core.accounts import urls as people
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.models import Organization, Project
from chandlery.core.accounts.policy import Action, allowed_actions
from chandlery.core.mirror.queries import MirrorFreshness, get_mirror_freshness
from chandlery.core.ui.live import Poll, build_poll, is_htmx, render_live
from chandlery.core.ui.middleware import Handler
from chandlery.core.ui.theme import THEME_ICONS, get_theme
from console.brokers import urls as brokers
from console.brokers.queries import should_show_brokers
from console.notifications import urls as notifications
from console.notifications.queries import unread_count

_SECTIONS = {
    "catalog:usage": "usage",
    "catalog:organization-usage": "organization",
    "catalog:all-usage": "all-usage",
    "catalog:overview": "plans",
    "catalog:revisions": "plans",
    "services:create": "catalog",
    "services:order": "catalog",
    "services:operations": "operations",
    "services:operation": "operations",
    "services:fleet": "fleet",
    "services:bulk-operation": "fleet",
    "support:service": "services",
    "support:events": "services",
    "support:search": "search",
    "support:audit": "audit",
    "support:organization-audit": "organization",
    "support:status": "status",
    **people.SECTIONS,
    **brokers.NAV_SECTIONS,
    **notifications.NAV_SECTIONS,
}


@dataclass(frozen=True)
class PageLayout:
    request: HttpRequest

    @property
    def section(self) -> str:
        match = self.request.resolver_match
        section = _SECTIONS.get(match.view_name, match.app_name) if match else ""
        # Staff reach an organization through the list of organizations.
        listed = section == "organization" and Action.OVERSEE in self.can
        return "organizations" if listed else section

    @property
    def return_url(self) -> str:
        """The page to return to. The URL that a form was posted to may not be a page."""
        return self.request.get_full_path() if self.request.method == "GET" else "/"

    @cached_property
    def namespace(self) -> str:
        match = self.request.resolver_match
        return str(match.kwargs.get("namespace", "")) if match else ""

    @cached_property
    def can(self) -> set[Action]:
        return allowed_actions(get_actor(self.request), self.namespace)

    @property
    def can_in_project(self) -> set[Action]:
        return allowed_actions(
            get_actor(self.request), self.project.namespace if self.project else ""
        )

    @cached_property
    def projects(self) -> list[Project]:
        return [membership.project for membership in get_actor(self.request).memberships.values()]

    @cached_property
    def project(self) -> Project | None:
        """The project in the URL if the user may see it, or else the user's first project."""
        current = next(
            (project for project in self.projects if project.namespace == self.namespace), None
        )
        if (
            current is None
            and self.namespace
            and Action.OVERSEE in self.can
            and self.section != "approvals"
        ):
            current = (
                Project.objects.select_related("organization")
                .filter(namespace=self.namespace)
                .first()
            )
        return current or next(iter(self.projects), None)

    @cached_property
    def shows_brokers(self) -> bool:
        return self.project is not None and should_show_brokers(self.project)

    @cached_property
    def role(self) -> str:
        actor = get_actor(self.request)
        membership = actor.memberships.get(self.project.namespace) if self.project else None
        return actor.user.get_staff_role_display() or (
            membership.get_role_display() if membership else ""
        )

    @cached_property
    def organization(self) -> Organization | None:
        """An organization that the user administers, preferably the URL's or the project's."""
        administered = get_actor(self.request).administered_organizations
        match = self.request.resolver_match
        named = match.kwargs.get("organization") if match else None
        slug = named or (self.project.organization.slug if self.project else "")
        return administered.get(slug) or next(iter(administered.values()), None)

    @cached_property
    def waiting_count(self) -> int:
        return (
            list_pending_approvals().count()
            if Action.OVERSEE in allowed_actions(get_actor(self.request))
            else 0
        )

    @cached_property
    def unread_count(self) -> int:
        return unread_count(get_actor(self.request).user)

    @property
    def state(self) -> object:
        """The values in the layout that a poll refreshes."""
        return self.waiting_count, self.unread_count, self.freshness.stale

    @property
    def poll(self) -> Poll:
        """The poll for a page that has no live region of its own."""
        return build_poll(self.request, reverse("frame"), None)

    @cached_property
    def freshness(self) -> MirrorFreshness:
        return get_mirror_freshness()


def page_layout_middleware(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        vars(request)["layout"] = PageLayout(request)
        return get_response(request)

    return middleware


@require_safe
def poll_updates(request: HttpRequest) -> HttpResponse:
    if not is_htmx(request):
        return redirect("home")
    return render_live(request, "layout/idle.html", None, dict)


def page_layout_context(request: HttpRequest) -> Json:
    layout = vars(request).get("layout") or PageLayout(request)
    return {"layout": layout, "theme": get_theme(request), "themes": THEME_ICONS}
