"""The Users & access tab, and its forms."""

from http import HTTPStatus

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from chandlery.contract.errors import ChandleryError
from chandlery.contract.meta import Json
from chandlery.contract.rules.logins import endpoint_of, show_interval
from chandlery.core.accounts.actor import actor_of
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.mirror.models import Binding, Login, Policy, Service
from chandlery.core.ui.badges import badge_for
from chandlery.core.ui.forms import posted, render_form
from chandlery.core.ui.live import is_htmx, render_live, versions
from services import queries
from services.commands.credentials import reveal_superuser
from services.forms import access as forms
from services.forms.brokered import BrokeredBindingForm
from services.logins import login_of, rows_of
from services.views.service import header, service_tab

_TEMPLATE = "services/access.html"
_NEW = {"user": forms.NewUserForm, "binding": forms.NewBindingForm, "policy": forms.NewPolicyForm}
_TABLES: dict[str, type[Login | Binding | Policy]] = {
    "user": Login,
    "binding": Binding,
    "policy": Policy,
}


def _context(service: Service) -> Json:
    top, resource = header(service, "access"), service.resource
    users = [row.resource for row in queries.logins_of(service)]
    bindings = [row.resource for row in queries.bindings_of(service)]
    policies = [row.resource for row in queries.policies_of(service)]
    details = resource.status.engine_details
    return top | {
        "logins": rows_of(resource, top["described"].blueprint, users),
        "bindings": [(b, login_of(b, resource), endpoint_of(b, resource)) for b in bindings],
        "policies": [
            (each, login_of(each, resource), show_interval(each.spec.rotation_interval_seconds))
            for each in policies
        ],
        "break_glass": {
            key: details.get(f"breakGlass.{key}") for key in ("state", "message", "sourceName")
        },
    }


@service_tab
def index(request: HttpRequest, service: Service) -> HttpResponse:
    authorize(actor_of(request), Action.CONNECT, service.namespace, service.name)
    rows: list[Login | Binding | Policy] = [
        *queries.logins_of(service),
        *queries.bindings_of(service),
        *queries.policies_of(service),
    ]
    busy = any(badge_for(row.resource).tone == "busy" for row in rows)
    return render_live(
        request, _TEMPLATE, versions([service, *rows]), lambda: _context(service), busy=busy
    )


def _with_form(request: HttpRequest, form: forms.AccessForm) -> HttpResponse:
    service = form.service
    if form.is_valid():
        with form.catch_errors():
            form.save(actor_of(request))
            if service.retained:
                return redirect(service)
            return redirect("services:access", service.namespace, service.name)
    return render_form(request, "services/access_form.html", form, header(service, "access"))


def _row(service: Service, kind: str, name: str) -> Login | Binding | Policy:
    if kind not in _TABLES:
        raise Http404
    row = get_object_or_404(queries.attached(_TABLES[kind], service), name=name)
    assert isinstance(row, Login | Binding | Policy)
    return row


@require_http_methods(["GET", "POST"])
def add(request: HttpRequest, namespace: str, name: str, kind: str) -> HttpResponse:
    service = queries.access_service(actor_of(request), namespace, name, Action.MANAGE)
    if kind not in _NEW:
        raise Http404
    if service.resource.brokered and kind == "binding":
        return _with_form(request, BrokeredBindingForm(service, posted(request)))
    return _with_form(request, _NEW[kind](service, posted(request)))


@require_http_methods(["GET", "POST"])
def edit(request: HttpRequest, namespace: str, name: str, kind: str, item: str) -> HttpResponse:
    right = Action.RESCHEDULE if kind == "policy" else Action.MANAGE
    service = queries.access_service(actor_of(request), namespace, name, right)
    match _row(service, kind, item):
        case Login() as login:
            return _with_form(request, forms.UserForm(service, posted(request), login))
        case Binding() as binding:
            return _with_form(request, forms.BindingForm(service, posted(request), binding))
        case Policy() as policy:
            return _with_form(request, forms.PolicyForm(service, posted(request), policy))


@require_http_methods(["GET", "POST"])
def remove(request: HttpRequest, namespace: str, name: str, kind: str, item: str) -> HttpResponse:
    service = queries.access_engine(actor_of(request), namespace, name, Action.MANAGE)
    return _with_form(
        request, forms.RemovalForm(service, posted(request), _row(service, kind, item))
    )


@require_POST
def superuser(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    actor = actor_of(request)
    service = queries.access_service(actor, namespace, name)
    context, status = _context(service), HTTPStatus.OK
    try:
        context["revealed"] = reveal_superuser(actor, service)
    except ChandleryError as error:
        context["reveal_error"], status = str(error), HTTPStatus.UNPROCESSABLE_ENTITY
    return render(
        request, f"{_TEMPLATE}#superuser" if is_htmx(request) else _TEMPLATE, context, status=status
    )
