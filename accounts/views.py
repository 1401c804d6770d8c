from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from accounts import commands
from accounts.actor import actor_of
from accounts.forms import FirstProviderForm
from accounts.policy import Action, allowed
from ui.forms import posted, render_form


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    rights = allowed(actor)
    if Action.OVERSEE in rights:
        return redirect("approvals:inbox" if Action.DECIDE in rights else "services:fleet")
    if membership := next(iter(actor.memberships.values()), None):
        return redirect(membership.project)
    return render(request, "accounts/no_project.html")


@login_not_required
@require_http_methods(["GET", "POST"])
def setup(request: HttpRequest, token: str) -> HttpResponse:
    if not commands.is_setup_token(token):
        raise Http404
    form = FirstProviderForm(posted(request))
    if form.is_valid():
        with form.showing_refusals():
            user = commands.create_first_provider(token, **form.cleaned_data)
            login(request, user, settings.AUTHENTICATION_BACKENDS[0])
            return redirect("home")
    return render_form(request, "accounts/setup.html", form, {})
