"""The Users & access tab, and its forms."""

from http import HTTPStatus

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from chandlery.contract.errors import ChandleryError
from chandlery.contract.meta import Json
from chandlery.contract.rules.logins import binding_endpoint_name, format_interval
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.mirror.models import Binding, CredentialPolicy, DatabaseUser, Service
from chandlery.core.ui.badges import badge_for
from chandlery.core.ui.forms import get_post_data, render_form
from chandlery.core.ui.live import is_htmx, render_live, row_versions
from services import queries
from services.backends import get_backend
from services.commands.access import AccessRow
from services.commands.credentials import reveal_superuser
from services.forms import access as forms
from services.forms.by_backend import BINDING_FORMS
from services.logins import build_login_rows, get_login_title
from services.views.layout import header_context, service_tab

_TEMPLATE = "services/access.html"
_MODELS: dict[str, type[AccessRow]] = {
    "user": DatabaseUser,
    "binding": Binding,
    "policy": CredentialPolicy,
}


def _access_context(service: Service) -> Json:
    header, resource = header_context(service, "access"), service.resource
    users = [row.resource for row in queries.service_logins(service)]
    bindings = [row.resource for row in queries.service_bindings(service)]
    policies = [row.resource for row in queries.service_policies(service)]
    details = resource.status.engine_details
    return header | {
        "logins": build_login_rows(resource, header["service_info"].blueprint, users),
        "bindings": [
            (b, get_login_title(b, resource), binding_endpoint_name(b, resource)) for b in bindings
        ],
        "policies": [
            (
                policy,
                get_login_title(policy, resource),
                format_interval(policy.spec.rotation_interval_seconds),
            )
            for policy in policies
        ],
        "break_glass": {
            key: details.get(f"breakGlass.{key}") for key in ("state", "message", "sourceName")
        },
    }


@service_tab
def index(request: HttpRequest, service: Service) -> HttpResponse:
    authorize(get_actor(request), Action.CONNECT, service.namespace, service.name)
    rows: list[AccessRow] = [
        *queries.service_logins(service),
        *queries.service_bindings(service),
        *queries.service_policies(service),
    ]
    busy = any(badge_for(row.resource).tone == "busy" for row in rows)
    state = row_versions([service, *rows])
    return render_live(request, _TEMPLATE, state, lambda: _access_context(service), busy=busy)


def _handle_form(request: HttpRequest, form: forms.AccessForm) -> HttpResponse:
    service = form.service
    if form.is_valid():
        with form.catch_errors():
            form.save(get_actor(request))
            if service.retained:
                return redirect(service)
            return redirect("services:access", service.namespace, service.name)
    context = header_context(service, "access")
    return render_form(request, "services/access_form.html", form, context)


def _get_row_or_404(service: Service, kind: str, name: str) -> AccessRow:
    if kind not in _MODELS:
        raise Http404
    row = get_object_or_404(queries.attached_rows(_MODELS[kind], service), name=name)
    assert isinstance(row, AccessRow)
    return row


@require_http_methods(["GET", "POST"])
def add(request: HttpRequest, namespace: str, name: str, kind: str) -> HttpResponse:
    service = queries.access_service(get_actor(request), namespace, name, Action.MANAGE)
    by_kind = {
        "user": forms.NewUserForm,
        "binding": BINDING_FORMS[type(get_backend(service))],
        "policy": forms.NewPolicyForm,
    }
    if kind not in by_kind:
        raise Http404
    return _handle_form(request, by_kind[kind](service, get_post_data(request)))


@require_http_methods(["GET", "POST"])
def edit(request: HttpRequest, namespace: str, name: str, kind: str, item: str) -> HttpResponse:
    right = Action.RESCHEDULE if kind == "policy" else Action.MANAGE
    service = queries.access_service(get_actor(request), namespace, name, right)
    row, data = _get_row_or_404(service, kind, item), get_post_data(request)
    match row:
        case DatabaseUser():
            return _handle_form(request, forms.EditUserForm(service, data, row))
        case Binding():
            return _handle_form(request, forms.EditBindingForm(service, data, row))
        case CredentialPolicy():
            return _handle_form(request, forms.EditPolicyForm(service, data, row))


@require_http_methods(["GET", "POST"])
def remove(request: HttpRequest, namespace: str, name: str, kind: str, item: str) -> HttpResponse:
    service = queries.access_service_or_retained(get_actor(request), namespace, name, Action.MANAGE)
    row = _get_row_or_404(service, kind, item)
    return _handle_form(request, forms.AccessRemovalForm(service, get_post_data(request), row))


@require_POST
def superuser(request: HttpRequest, namespace: str, name: str) -> HttpResponse:
    actor = get_actor(request)
    service = queries.access_service(actor, namespace, name)
    context, status = _access_context(service), HTTPStatus.OK
    try:
        context["revealed"] = reveal_superuser(actor, service)
    except ChandleryError as error:
        context["reveal_error"], status = str(error), HTTPStatus.UNPROCESSABLE_ENTITY
    template = f"{_TEMPLATE}#superuser" if is_htmx(request) else _TEMPLATE
    return render(request, template, context, status=status)
