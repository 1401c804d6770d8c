"""The three-step page that creates a service."""

from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from catalog.project_catalog import ProjectCatalog
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.policy import Action, access_project
from chandlery.core.ui.forms import render_form
from chandlery.core.ui.live import is_htmx
from services.commands.create import create_service
from services.forms.create import STEP_ACCESS, STEP_ENGINE, STEP_TITLES, CreateServiceForm

_TEMPLATE = "services/create.html"


def _parse_step(text: str | None) -> int | None:
    return next((step for step in STEP_TITLES if str(step) == text), None)


@require_http_methods(["GET", "POST"])
def create(request: HttpRequest, namespace: str) -> HttpResponse:
    """Shows a step, whose URL holds the values so far. Only the last step's POST writes."""
    actor = get_actor(request)
    project = access_project(actor, namespace, Action.MANAGE)
    if not (catalog := ProjectCatalog.for_project(project)).families:
        return redirect("catalog:index", namespace)
    data = (request.POST if request.method == "POST" else request.GET).dict()
    form = CreateServiceForm(catalog, {key: str(value) for key, value in data.items()})
    step = _parse_step(request.GET.get("step")) or STEP_ENGINE
    failing = form.first_step_with_errors()
    if "fix" in request.GET:
        step = failing or STEP_ACCESS
    if request.method == "POST" and not is_htmx(request):
        target = _parse_step(request.POST.get("go"))
        # Going back is always allowed; going on needs the steps so far to be right.
        if target and (target <= step or failing is None or failing >= target):
            return redirect(f"{request.path}?{urlencode({'step': target, **form.hidden_values()})}")
        if failing is None and step == STEP_ACCESS:
            assert form.new_service is not None
            with form.catch_errors():
                service = create_service(actor, form.new_service, form.cleaned_data["request_key"])
                return redirect(service)
        step = form.first_step_with_errors() or step
    context = {
        "project": project,
        "step": step,
        "steps": STEP_TITLES,
        "hidden_values": form.hidden_values(step),
        "show_errors": "fix" in request.GET or (request.method == "POST" and not is_htmx(request)),
    }
    if is_htmx(request):
        part = "sizes" if request.headers.get("HX-Target") == "sizes" else "summary"
        return render(request, f"services/parts/{part}.html", context | {"form": form})
    return render_form(request, _TEMPLATE, form, context)
