"""Serves the pages that list, create, edit and delete an organization's projects."""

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
    org = access_organization(actor, organization, Action.SEE_PEOPLE)
    projects = list(org.projects.annotate(people=Count("memberships")).order_by("name"))
    counts = count_services_by_namespace(projects)
    rows = [
        (project, counts[project.namespace], actor.memberships.get(project.namespace))
        for project in projects
    ]
    context = organization_context(actor, org, "projects") | {"rows": rows}
    return render(request, "people/projects.html", context)


@require_get_or_post
def create(request: HttpRequest, organization: str) -> HttpResponse:
    actor = get_actor(request)
    org = access_organization(actor, organization, Action.ARRANGE)
    form = ProjectForm(org, get_post_data(request))
    if form.is_valid():
        with form.catch_errors():
            project = commands.create_project(actor, org, **form.cleaned_data)
            messages.success(request, f"{project.name} is created.")
            return redirect("people:project", organization, project.namespace)
    context = organization_context(actor, org)
    return render_form(request, "people/create_project.html", form, context)


@require_get_or_post
def detail(request: HttpRequest, organization: str, project: str) -> HttpResponse:
    actor, data = get_actor(request), get_post_data(request)
    action = Action.SEE_PEOPLE if data is None else Action.ARRANGE
    target = _access_project(actor, organization, project, action)
    form = RenameForm(data, initial={"name": target.name})
    if form.is_valid():
        with form.catch_errors():
            commands.rename_project(actor, target, form.cleaned_data["name"])
            messages.success(request, "The name is saved.")
            return redirect(request.path)
    return _render_detail(request, target, form, AddMemberForm(target, None))


@require_POST
def add_member(request: HttpRequest, organization: str, project: str) -> HttpResponse:
    actor = get_actor(request)
    target = _access_project(actor, organization, project, Action.GOVERN)
    form = AddMemberForm(target, request.POST)
    if form.is_valid():
        person, role = form.cleaned_data["person"], form.cleaned_data["role"]
        with form.catch_errors():
            set_roles(actor, target.organization, person, {target: role})
            messages.success(request, f"{person} is now in {target.name}.")
            return redirect("people:project", organization, project)
    return _render_detail(request, target, RenameForm(initial={"name": target.name}), form)


@require_get_or_post
def delete(request: HttpRequest, organization: str, project: str) -> HttpResponse:
    actor = get_actor(request)
    target = _access_project(actor, organization, project, Action.GOVERN)
    contents = get_project_contents(target)
    fingerprint = commands.services_fingerprint([service.uid for service in contents.services])
    form = DeleteProjectForm(target, fingerprint, get_post_data(request))
    if form.is_valid():
        values = form.cleaned_data
        with form.catch_errors():
            commands.delete_project(actor, target, values["confirmation"], values["seen"])
            messages.success(request, f"{target.name} is deleted. Its services are being removed.")
            return redirect(target.organization)
        form.refresh_fingerprint()
    context = organization_context(actor, target.organization)
    context |= {"project": target, "contents": contents}
    return render_form(request, "people/delete_project.html", form, context)


def _access_project(actor: Actor, slug: str, namespace: str, action: Action) -> Project:
    return get_object_or_404(access_organization(actor, slug, action).projects, namespace=namespace)


def _render_detail(
    request: HttpRequest, project: Project, name_form: Form, member_form: Form
) -> HttpResponse:
    actor = get_actor(request)
    context = organization_context(actor, project.organization) | {
        "project": project,
        "memberships": project.memberships.select_related("user").order_by("user__email"),
        "can_open": Action.VIEW in allowed_actions(actor, project.namespace),
        "can_manage_tokens": Action.KEEP_TOKENS in allowed_actions(actor, project.namespace),
        "add_member_form": member_form,
    }
    return render_form(request, "people/project.html", name_form, context)
