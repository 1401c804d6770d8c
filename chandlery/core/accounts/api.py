"""Authenticates REST API requests, and serves the caller's identity."""

from dataclasses import replace
from datetime import datetime
from http import HTTPStatus

from django.http import HttpRequest
from ninja import Router
from ninja.security import HttpBearer

from chandlery.core.accounts.actor import Actor, get_actor
from chandlery.core.accounts.policy import Action, allowed_actions
from chandlery.core.accounts.tokens import authenticate
from chandlery.core.rest.problems import HttpProblemError
from chandlery.core.rest.schemas import OutputSchema
from chandlery.core.ui.middleware import get_request_id

router = Router(tags=["Identity"], by_alias=True)


class Token(HttpBearer):
    """Authenticates by bearer token. Session cookies are not accepted, which rules out CSRF."""

    def __call__(self, request: HttpRequest) -> Actor:
        if actor := super().__call__(request):
            assert isinstance(actor, Actor)
            return actor
        message = (
            "This token is unknown, expired or revoked."
            if request.headers.get(self.header, "").lower().startswith("bearer ")
            else "Send a token in the header Authorization: Bearer <token>."
        )
        raise HttpProblemError(HTTPStatus.UNAUTHORIZED, "Unauthenticated", message)

    def authenticate(self, request: HttpRequest, token: str) -> Actor | None:
        actor = authenticate(token.strip())
        if actor is None:
            return None
        return set_actor(request, replace(actor, request_id=get_request_id(request)))


def set_actor(request: HttpRequest, actor: Actor) -> Actor:
    """Sets the actor that `get_actor` returns for the rest of the request."""
    request.user, vars(request)["actor"] = actor.user, actor
    return actor


class Project(OutputSchema):
    name: str
    """The project's namespace, which is `{project}` in paths."""
    title: str
    """The project's display name."""
    organization: str
    """The slug of the project's organization."""
    role: str
    """Your role in the project."""
    rights: list[Action]
    """What that role allows, within the token's scopes."""


class TokenInUse(OutputSchema):
    name: str
    """The token's name."""
    scopes: list[str]
    """What the token may be used for."""
    expires_at: datetime
    """When the token stops working."""


class Identity(OutputSchema):
    email: str
    """Your email address, which identifies you in the audit record."""
    name: str
    """Your name, or the project token's."""
    staff_role: str | None
    """`provider` or `support`."""
    rights: list[Action]
    """What you may do in every project, as staff."""
    projects: list[Project]
    """The projects that you are a member of."""
    organizations: list[str]
    """The slugs of the organizations that you administer."""
    token: TokenInUse
    """The token that this request came with."""


@router.get("/me", response=Identity)
def read_identity(request: HttpRequest) -> Identity:
    """Returns the token's account and its projects."""
    actor = get_actor(request)
    projects = [
        Project(
            name=namespace,
            title=membership.project.name,
            organization=membership.project.organization.slug,
            role=membership.role,
            rights=sorted(allowed_actions(actor, namespace)),
        )
        for namespace, membership in actor.memberships.items()
    ]
    return Identity(
        email=actor.user.email,
        name=str(actor.user),
        staff_role=actor.user.staff_role or None,
        rights=sorted(allowed_actions(actor)),
        projects=projects,
        organizations=list(actor.administered_organizations),
        token=TokenInUse.model_validate(actor.token),
    )
