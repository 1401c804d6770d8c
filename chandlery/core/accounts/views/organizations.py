from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from chandlery.contract.quantities import show_bytes, show_cpu
from chandlery.core.accounts.actor import actor_of
from chandlery.core.accounts.commands import organizations as commands
from chandlery.core.accounts.directory import organizations_matching, service_counts
from chandlery.core.accounts.forms.organizations import LimitsForm, NameForm, OrganizationForm
from chandlery.core.accounts.models import Organization
from chandlery.core.accounts.policy import Action, access_organization, authorize
from chandlery.core.accounts.views.shared import about, get_or_post, report_invitation, searched
from chandlery.core.ui.forms import Form, posted, render_form
from chandlery.core.ui.live import PAGE_SIZE, render_live


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    authorize(actor_of(request), Action.OVERSEE)
    text = searched(request)
    page = Paginator(organizations_matching(text), PAGE_SIZE).get_page(request.GET.get("page"))
    counts = service_counts(project for each in page for project in each.projects.all())
    rows = [(each, sum(counts[p.namespace] for p in each.projects.all())) for each in page]
    context = {"rows": rows, "page": page, "text": text}
    return render_live(request, "people/organizations.html", (rows, text), lambda: context)


@get_or_post
def create(request: HttpRequest) -> HttpResponse:
    actor = actor_of(request)
    authorize(actor, Action.ADMINISTER)
    form = OrganizationForm(posted(request))
    if form.is_valid():
        slug, name, email = (form.cleaned_data[key] for key in ("slug", "name", "email"))
        with form.catch_errors():
            commands.create_organization(actor, slug, name, form.limits(), email)
            invited = f" {report_invitation(email)}" if email else ""
            messages.success(request, f"{name} is created.{invited}")
            return redirect("people:members", slug)
    return render_form(request, "people/create_organization.html", form, {})


@get_or_post
def settings(request: HttpRequest, organization: str) -> HttpResponse:
    actor, data = actor_of(request), posted(request)
    needed = Action.SEE_PEOPLE if data is None else Action.ARRANGE
    found = access_organization(actor, organization, needed)
    form = NameForm(data, initial={"name": found.name})
    if form.is_valid():
        with form.catch_errors():
            commands.rename_organization(actor, found, form.cleaned_data["name"])
            messages.success(request, "The name is saved.")
            return redirect(request.path)
    return _settings_page(request, found, form, LimitsForm(initial=LimitsForm.initial_for(found)))


@require_POST
def limits(request: HttpRequest, organization: str) -> HttpResponse:
    actor = actor_of(request)
    found = access_organization(actor, organization, Action.ADMINISTER)
    form = LimitsForm(request.POST)
    if form.is_valid():
        with form.catch_errors():
            commands.set_limits(actor, found, form.limits())
            messages.success(request, "The limits are saved.")
            return redirect("people:settings", organization)
    return _settings_page(request, found, NameForm(initial={"name": found.name}), form)


def _settings_page(
    request: HttpRequest, organization: Organization, naming: Form, limiting: Form
) -> HttpResponse:
    services, millicores, memory_bytes = commands.Limits.from_organization(organization)
    shown = {
        "Services": services,
        "CPU budget": millicores and show_cpu(millicores),
        "Memory budget": memory_bytes and show_bytes(memory_bytes),
    }
    context = about(actor_of(request), organization, "settings")
    context |= {"limits_form": limiting, "limits": shown}
    return render_form(request, "people/settings.html", naming, context)
