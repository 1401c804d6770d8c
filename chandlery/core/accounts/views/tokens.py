"""Serves the pages for a user's API tokens or, given a namespace, a project's."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from allauth.account.internal.flows.reauthentication import raise_if_reauthentication_required
from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from chandlery.contract.meta import Json
from chandlery.core.accounts.actor import Actor, get_actor
from chandlery.core.accounts.commands import tokens as commands
from chandlery.core.accounts.encryption import DecryptionError, decrypt, encrypt
from chandlery.core.accounts.forms.tokens import ProjectTokenForm, TokenForm
from chandlery.core.accounts.models import Project, Token
from chandlery.core.accounts.policy import Action, access_project
from chandlery.core.accounts.queries import get_user_roles
from chandlery.core.accounts.tokens import hash_secret
from chandlery.core.accounts.views.shared import (
    ConfirmationPrompt,
    confirm_and_run,
    require_get_or_post,
)
from chandlery.core.ui.forms import get_post_data, render_form
from chandlery.core.ui.live import is_htmx

_LIST_TEMPLATE = "people/tokens/list.html"
# Carries a new secret across the redirect. The session would store it on the server.
_NEW_TOKEN_COOKIE, _COOKIE_MAX_AGE_SECONDS = "new_token", 60


@dataclass(frozen=True)
class _TokenOwner:
    actor: Actor
    project: Project | None

    @property
    def tokens(self) -> QuerySet[Token]:
        return (self.project or self.actor.user).tokens.select_related("created_by")

    def url(self, page: str = "tokens", *arguments: int) -> str:
        if self.project:
            return reverse(f"people:project-{page}", args=[self.project.namespace, *arguments])
        return reverse(f"people:{page}", args=arguments)

    def list_context(self) -> Json:
        rows = [(token, self.url("revoke-token", token.pk)) for token in self.tokens]
        return {"project": self.project, "rows": rows, "new_url": self.url("new-token")}


def _get_owner(request: HttpRequest, namespace: str) -> _TokenOwner:
    actor = get_actor(request)
    project = access_project(actor, namespace, Action.KEEP_TOKENS) if namespace else None
    return _TokenOwner(actor, project)


@require_safe
def index(request: HttpRequest, namespace: str = "") -> HttpResponse:
    owner = _get_owner(request, namespace)
    if _NEW_TOKEN_COOKIE not in request.COOKIES or is_htmx(request):
        return render(request, _LIST_TEMPLATE, owner.list_context())
    login = f"chandlery login {request.build_absolute_uri('/').rstrip('/')}"
    secret = _read_secret_cookie(request.COOKIES[_NEW_TOKEN_COOKIE], owner)
    context = owner.list_context() | {"secret": secret, "login": login}
    response = render(request, _LIST_TEMPLATE, context)
    response.delete_cookie(_NEW_TOKEN_COOKIE, owner.url())
    return response


def _read_secret_cookie(cookie: str, owner: _TokenOwner) -> str:
    """Returns the secret in the cookie, if this user created its token."""
    with suppress(DecryptionError):
        secret = decrypt(cookie)
        created = owner.tokens.filter(secret_hash=hash_secret(secret), created_by=owner.actor.user)
        if created.exists():
            return secret
    return ""


@require_get_or_post
def create(request: HttpRequest, namespace: str = "") -> HttpResponse:
    owner, data = _get_owner(request, namespace), get_post_data(request)
    raise_if_reauthentication_required(request, app="account")
    actor, project = owner.actor, owner.project
    form = ProjectTokenForm(data) if project else TokenForm(get_user_roles(actor.user), data)
    if form.is_valid():
        with form.catch_errors():
            options = form.token_options()
            secret = (
                commands.create_project_token(actor, project, form.cleaned_data["role"], options)
                if project
                else commands.create_personal_token(actor, actor.user, options)
            )
            response = redirect(owner.url())
            response.set_cookie(
                _NEW_TOKEN_COOKIE,
                encrypt(secret),
                max_age=_COOKIE_MAX_AGE_SECONDS,
                path=owner.url(),
                secure=settings.SESSION_COOKIE_SECURE,
                httponly=True,
                samesite="Lax",
            )
            return response
    context = {"project": project, "back_url": owner.url()}
    return render_form(request, "people/tokens/new.html", form, context)


@require_get_or_post
def revoke(request: HttpRequest, number: int, namespace: str = "") -> HttpResponse:
    owner = _get_owner(request, namespace)
    token = owner.tokens.filter(pk=number).first()
    if token is None:  # A resubmitted form finds it already revoked.
        return redirect(owner.url())
    prompt = ConfirmationPrompt(
        f"Revoke {token.name}",
        [
            f"Whatever uses the token {token.prefix}… is refused from its next request.",
            "Database passwords that it has read go on working until you change them.",
        ],
        "Revoke token",
        owner.url(),
    )
    command = partial(commands.revoke_token, owner.actor, token)
    return confirm_and_run(request, prompt, command, f"{token.name} is revoked.")
