"""API tokens: one's own, or with a namespace a project's."""

from contextlib import suppress
from dataclasses import dataclass

from allauth.account.internal.flows.reauthentication import raise_if_reauthentication_required
from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from chandlery.contract.meta import Json
from chandlery.core.accounts.actor import Actor, actor_of
from chandlery.core.accounts.commands import tokens as commands
from chandlery.core.accounts.forms.tokens import ProjectTokenForm, TokenForm
from chandlery.core.accounts.models import Project, Token
from chandlery.core.accounts.policy import Action, access_project
from chandlery.core.accounts.queries import roles_of
from chandlery.core.accounts.sealing import DecryptionError, sealed, unsealed
from chandlery.core.accounts.tokens import hash_of
from chandlery.core.accounts.views.shared import Question, confirming, get_or_post
from chandlery.core.ui.forms import posted, render_form
from chandlery.core.ui.live import is_htmx

_LIST = "people/tokens/list.html"
# Carries a new secret across the redirect. The session would store it on the server.
_COOKIE, _COOKIE_SECONDS = "new_token", 60


@dataclass(frozen=True)
class _Holder:
    actor: Actor
    project: Project | None

    @property
    def tokens(self) -> QuerySet[Token]:
        return (self.project or self.actor.user).tokens.select_related("made_by")

    def url(self, page: str = "tokens", *arguments: int) -> str:
        if self.project:
            return reverse(f"people:project-{page}", args=[self.project.namespace, *arguments])
        return reverse(f"people:{page}", args=arguments)

    def list_context(self) -> Json:
        rows = [(each, self.url("revoke-token", each.pk)) for each in self.tokens]
        return {"project": self.project, "rows": rows, "new_url": self.url("new-token")}


def _holder(request: HttpRequest, namespace: str) -> _Holder:
    actor = actor_of(request)
    project = access_project(actor, namespace, Action.KEEP_TOKENS) if namespace else None
    return _Holder(actor, project)


@require_safe
def index(request: HttpRequest, namespace: str = "") -> HttpResponse:
    holder = _holder(request, namespace)
    if _COOKIE not in request.COOKIES or is_htmx(request):
        return render(request, _LIST, holder.list_context())
    login = f"chandlery login {request.build_absolute_uri('/').rstrip('/')}"
    secret = _new_secret(request.COOKIES[_COOKIE], holder)
    response = render(request, _LIST, holder.list_context() | {"secret": secret, "login": login})
    response.delete_cookie(_COOKIE, holder.url())
    return response


def _new_secret(cookie: str, holder: _Holder) -> str:
    """Returns the secret in the cookie, if this person made its token."""
    with suppress(DecryptionError):
        secret = unsealed(cookie)
        if holder.tokens.filter(secret_hash=hash_of(secret), made_by=holder.actor.user).exists():
            return secret
    return ""


@get_or_post
def new(request: HttpRequest, namespace: str = "") -> HttpResponse:
    holder, data = _holder(request, namespace), posted(request)
    raise_if_reauthentication_required(request, app="account")
    actor, project = holder.actor, holder.project
    form = ProjectTokenForm(data) if project else TokenForm(roles_of(actor.user), data)
    if form.is_valid():
        with form.catch_errors():
            terms = form.token_options()
            secret = (
                commands.make_project_token(actor, project, form.cleaned_data["role"], terms)
                if project
                else commands.make_personal_token(actor, actor.user, terms)
            )
            response = redirect(holder.url())
            response.set_cookie(
                _COOKIE,
                sealed(secret),
                max_age=_COOKIE_SECONDS,
                path=holder.url(),
                secure=settings.SESSION_COOKIE_SECURE,
                httponly=True,
                samesite="Lax",
            )
            return response
    context = {"project": project, "back": holder.url()}
    return render_form(request, "people/tokens/new.html", form, context)


@get_or_post
def revoke(request: HttpRequest, number: int, namespace: str = "") -> HttpResponse:
    holder = _holder(request, namespace)
    token = holder.tokens.filter(pk=number).first()
    if token is None:  # Sent twice, the form finds it gone.
        return redirect(holder.url())
    question = Question(
        f"Revoke {token.name}",
        [
            f"Whatever uses the token {token.prefix}… is refused from its next request.",
            "Database passwords that it has read go on working until you change them.",
        ],
        "Revoke token",
        holder.url(),
    )
    return confirming(
        request,
        question,
        lambda: commands.revoke_token(holder.actor, token),
        f"{token.name} is revoked.",
    )
