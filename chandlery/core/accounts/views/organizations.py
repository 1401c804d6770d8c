"""Serves the pages that list and create organizations, and edit their settings."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from chandlery.contract.quantities import format_bytes, format_cpu
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.commands import organizations as commands
from chandlery.core.accounts.directory import count_services_by_namespace, search_organizations
from chandlery.core.accounts.forms.organizations import LimitsForm, OrganizationForm, RenameForm
from chandlery.core.accounts.models import Organization
from chandlery.core.accounts.policy import Action, access_organization, authorize
from chandlery.core.accounts.views.shared import (
    get_search_text,
    invitation_sent_message,
    organization_context,
    require_get_or_post,
)
from chandlery.core.ui.forms import Form, get_post_data, render_form
from chandlery.core.ui.live import render_live
from chandlery.core.ui.paging import get_page


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    authorize(get_actor(request), Action.OVERSEE)
    text = get_search_text(request)
    page = get_page(request, search_organizations(text))
    counts = count_services_by_namespace(project for org in page for project in org.projects.all())
    rows = [(org, sum(counts[p.namespace] for p in org.projects.all())) for org in page]
    context = {"rows": rows, "page": page, "text": text}
    return render_live(request, "people/organizations.html", (rows, text), lambda: context)


@require_get_or_post
def create(request: HttpRequest) -> HttpResponse:
    actor = get_actor(request)
    authorize(actor, Action.ADMINISTER)
    form = OrganizationForm(get_post_data(request))
    if form.is_valid():
        slug, name, email = (form.cleaned_data[key] for key in ("slug", "name", "email"))
        with form.catch_errors():
            commands.create_organization(actor, slug, name, form.limits(), email)
            invited = f" {invitation_sent_message(email)}" if email else ""
            messages.success(request, f"{name} is created.{invited}")
            return redirect("people:members", slug)
    return render_form(request, "people/create_organization.html", form, {})


@require_get_or_post
def organization_settings(request: HttpRequest, organization: str) -> HttpResponse:
    actor, data = get_actor(request), get_post_data(request)
    action = Action.SEE_PEOPLE if data is None else Action.ARRANGE
    org = access_organization(actor, organization, action)
    form = RenameForm(data, initial={"name": org.name})
    if form.is_valid():
        with form.catch_errors():
            commands.rename_organization(actor, org, form.cleaned_data["name"])
            messages.success(request, "The name is saved.")
            return redirect(request.path)
    return _render_settings(request, org, form, LimitsForm(initial=LimitsForm.initial_for(org)))


@require_POST
def update_limits(request: HttpRequest, organization: str) -> HttpResponse:
    actor = get_actor(request)
    org = access_organization(actor, organization, Action.ADMINISTER)
    form = LimitsForm(request.POST)
    if form.is_valid():
        with form.catch_errors():
            commands.set_limits(actor, org, form.limits())
            messages.success(request, "The limits are saved.")
            return redirect("people:settings", organization)
    return _render_settings(request, org, RenameForm(initial={"name": org.name}), form)


def _render_settings(
    request: HttpRequest, organization: Organization, name_form: Form, limits_form: Form
) -> HttpResponse:
    services, millicores, memory_bytes = commands.OrganizationLimits.from_organization(organization)
    limits = {
        "Services": services,
        "CPU budget": millicores and format_cpu(millicores),
        "Memory budget": memory_bytes and format_bytes(memory_bytes),
    }
    context = organization_context(get_actor(request), organization, "settings")
    context |= {"limits_form": limits_form, "limits": limits}
    return render_form(request, "people/settings.html", name_form, context)
