from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from chandlery.core.accounts.actor import Actor, get_actor
from chandlery.core.accounts.commands import projects as commands
from chandlery.core.accounts.commands.members import set_roles
from chandlery.core.accounts.directory import count_services_by_namespace, get_project_contents
from chandlery.core.accounts.forms.organizations import DeleteProjectForm, ProjectForm, RenameForm
from chandlery.core.accounts.forms.roles import AddMemberForm
from chandlery.core.accounts.models import Project
from chandlery.core.accounts.policy import Action, access_organization, allowed_actions
from chandlery.core.accounts.views.shared import organization_context, require_get_or_post
from chandlery.core.ui.forms import Form, get_post_data, render_form


@require_safe
def index(request: HttpRequest, organization: str) -> HttpResponse:
    actor = get_actor(request)
    found = access_organization(actor, organization, Action.SEE_PEOPLE)
    projects = list(found.projects.annotate(people=Count("memberships")).order_by("name"))
    counts = count_services_by_namespace(projects)
    rows = [
        (each, counts[each.namespace], actor.memberships.get(each.namespace)) for each in projects
    ]
    return render(
        request,
        "people/projects.html",
        organization_context(actor, found, "projects") | {"rows": rows},
    )


@require_get_or_post
def create(request: HttpRequest, organization: str) -> HttpResponse:
    actor = get_actor(request)
    found = access_organization(actor, organization, Action.ARRANGE)
    form = ProjectForm(found, get_post_data(request))
    if form.is_valid():
        with form.catch_errors():
            project = commands.create_project(actor, found, **form.cleaned_data)
            messages.success(request, f"{project.name} is created.")
            return redirect("people:project", organization, project.namespace)
    return render_form(
        request, "people/create_project.html", form, organization_context(actor, found)
    )


@require_get_or_post
def detail(request: HttpRequest, organization: str, project: str) -> HttpResponse:
    actor, data = get_actor(request), get_post_data(request)
    needed = Action.SEE_PEOPLE if data is None else Action.ARRANGE
    found = _access_project(actor, organization, project, needed)
    form = RenameForm(data, initial={"name": found.name})
    if form.is_valid():
        with form.catch_errors():
            commands.rename_project(actor, found, form.cleaned_data["name"])
            messages.success(request, "The name is saved.")
            return redirect(request.path)
    return _render_detail(request, found, form, AddMemberForm(found, None))


@require_POST
def add_member(request: HttpRequest, organization: str, project: str) -> HttpResponse:
    actor = get_actor(request)
    found = _access_project(actor, organization, project, Action.GOVERN)
    form = AddMemberForm(found, request.POST)
    if form.is_valid():
        person, role = form.cleaned_data["person"], form.cleaned_data["role"]
        with form.catch_errors():
            set_roles(actor, found.organization, person, {found: role})
            messages.success(request, f"{person} is now in {found.name}.")
            return redirect("people:project", organization, project)
    return _render_detail(request, found, RenameForm(initial={"name": found.name}), form)


@require_get_or_post
def delete(request: HttpRequest, organization: str, project: str) -> HttpResponse:
    actor = get_actor(request)
    found = _access_project(actor, organization, project, Action.GOVERN)
    contents = get_project_contents(found)
    seen = commands.services_fingerprint([each.uid for each in contents.services])
    form = DeleteProjectForm(found, seen, get_post_data(request))
    if form.is_valid():
        values = form.cleaned_data
        with form.catch_errors():
            commands.delete_project(actor, found, values["confirmation"], values["seen"])
            messages.success(request, f"{found.name} is deleted. Its services are being removed.")
            return redirect(found.organization)
        form.refresh_fingerprint()
    context = organization_context(actor, found.organization) | {
        "project": found,
        "contents": contents,
    }
    return render_form(request, "people/delete_project.html", form, context)


def _access_project(actor: Actor, slug: str, namespace: str, action: Action) -> Project:
    return get_object_or_404(access_organization(actor, slug, action).projects, namespace=namespace)


def _render_detail(
    request: HttpRequest, project: Project, naming: Form, adding: Form
) -> HttpResponse:
    actor = get_actor(request)
    context = organization_context(actor, project.organization) | {
        "project": project,
        "memberships": project.memberships.select_related("user").order_by("user__email"),
        "open": Action.VIEW in allowed_actions(actor, project.namespace),
        "keeps_tokens": Action.KEEP_TOKENS in allowed_actions(actor, project.namespace),
        "adding": adding,
    }
    return render_form(request, "people/project.html", naming, context)
