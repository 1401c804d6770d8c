"""Serves the home redirect, the first provider's setup, invitation links and open sign-up."""

from allauth.account.adapter import get_adapter
from allauth.core import ratelimit
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from chandlery.core.accounts.actor import anonymous_origin, get_actor
from chandlery.core.accounts.commands import invitations
from chandlery.core.accounts.commands.setup import create_first_provider, is_setup_token
from chandlery.core.accounts.emails import find_invitation
from chandlery.core.accounts.forms.account import FirstProviderForm, NewAccountForm, SignUpForm
from chandlery.core.accounts.mail_server import get_mail_folder
from chandlery.core.accounts.models import Invitation
from chandlery.core.accounts.policy import Action, allowed_actions
from chandlery.core.accounts.queries import find_user_by_email
from chandlery.core.accounts.sign_in.views import sign_in_options
from chandlery.core.accounts.views.shared import require_get_or_post
from chandlery.core.ui.forms import Form, get_post_data, render_form


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    actor = get_actor(request)
    rights = allowed_actions(actor)
    if Action.OVERSEE in rights:
        return redirect("approvals:inbox" if Action.DECIDE in rights else "services:fleet")
    if membership := next(iter(actor.memberships.values()), None):
        return redirect(membership.project)
    if organization := next(iter(actor.administered_organizations.values()), None):
        return redirect(organization)
    return render(request, "accounts/no_project.html")


@login_not_required
@require_get_or_post
def setup(request: HttpRequest, token: str) -> HttpResponse:
    if not is_setup_token(token):
        raise Http404
    form = FirstProviderForm(get_post_data(request))
    if form.is_valid():
        values = form.cleaned_data
        with form.catch_errors():
            origin = anonymous_origin(request, values["email"])
            user = create_first_provider(origin, token, values["password"], values["name"])
            get_adapter(request).login(request, user)
            return redirect("home")
    return render_form(request, "accounts/setup.html", form, {})


@login_not_required
@require_get_or_post
def sign_up(request: HttpRequest) -> HttpResponse:
    if not settings.OPEN_SIGN_UP:
        status = 403 if request.method == "POST" else 200
        return render(request, "account/signup_closed.html", status=status)
    form = SignUpForm(get_post_data(request))
    if form.is_valid():
        email = form.cleaned_data["email"]
        throttled: HttpResponse | None = ratelimit.consume_or_429(
            request, action="signup", key=email
        )
        if throttled:
            return throttled
        with form.catch_errors():
            invitations.sign_up(anonymous_origin(request, email))
            if get_mail_folder():
                message = "No mail server is set up. Ask whoever runs this console for your link."
                messages.info(request, message)
            else:
                message = f"If {email} can sign in with a password, a link is on its way to it."
                messages.success(request, f"{message} Open it to go on.")
            return redirect("account_login")
    context = {"mail_goes_to_folder": get_mail_folder()}
    return render_form(request, "account/signup.html", form, context)


@login_not_required
@require_get_or_post
def accept_invitation(request: HttpRequest, token: str) -> HttpResponse:
    shown = find_invitation(token, shown=True)
    invitation = shown or find_invitation(token)
    if invitation is None and request.method == "POST":
        return _already_accepted_response(request)
    if invitation is None or invitation.expired:
        template = "people/invitation_gone.html"
        return render(request, template, {"invitation": invitation}, status=404)
    invitee = find_user_by_email(invitation.email)
    if request.user.is_anonymous and invitee is None:
        # With a shown link the inviter could set the password of an account that SSO later links.
        step = "single-sign-on" if shown and settings.OIDC_ISSUER else "create"
    elif request.user.is_anonymous:
        step = "sign-in"
    else:
        step = "accept" if request.user == invitee else "sign-out"
    form = (NewAccountForm if step == "create" else Form)(get_post_data(request))
    if step in ("create", "accept") and form.is_valid():
        with form.catch_errors():
            return _accept(request, invitation, form)
    if form.is_bound:
        with form.catch_errors():
            if invitations.is_gone(invitation):
                return _already_accepted_response(request)
    context = {"invitation": invitation, "step": step, **sign_in_options()}
    return render_form(request, "people/invitation.html", form, context)


def _already_accepted_response(request: HttpRequest) -> HttpResponse:
    if request.user.is_authenticated:
        return redirect("home")
    messages.info(
        request, f"{invitations.INVITATION_GONE_MESSAGE} If you have just accepted it, sign in."
    )
    return redirect("account_login")


def _accept(request: HttpRequest, invitation: Invitation, form: Form) -> HttpResponse:
    origin = anonymous_origin(request, invitation.email)
    if request.user.is_authenticated:
        invitations.accept(origin, invitation, user := get_actor(request).user)
        # Accepting may end their older sessions. The link vouches for this one.
        update_session_auth_hash(request, user)
    else:
        user = invitations.accept_as_new_user(origin, invitation, **form.cleaned_data)
        get_adapter(request).login(request, user)
    if invitation.organization:
        messages.success(request, f"Welcome to {invitation.organization}.")
    return redirect(invitation.project or invitation.organization or "home")
