"""REST endpoints for a service's bindings."""

from datetime import datetime
from http import HTTPStatus
from typing import Annotated

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.http import quote_etag
from ninja import Query, Router
from pydantic import Field

from chandlery.contract.errors import refusal
from chandlery.contract.kinds.binding import READY
from chandlery.contract.kinds.secret_transform import MAX_TRANSFORMS, SecretTransform
from chandlery.contract.kinds.workload import Workload
from chandlery.contract.meta import Json
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.logins import binding_endpoint_name
from chandlery.core.accounts.actor import Actor, get_actor
from chandlery.core.accounts.policy import Action
from chandlery.core.mirror import models
from chandlery.core.rest.etags import IfMatch, VersionedOutput, check_if_match, json_response
from chandlery.core.rest.paging import Page, PagingParams, paginate
from chandlery.core.rest.schemas import InputSchema, Name, strict_input_validator
from chandlery.core.rest.writes import WriteParams
from chandlery.core.ui.badges import badge_for
from services.api.read_back import get_written_row, reload_row
from services.backends import get_backend
from services.commands import access
from services.connection_info import has_secret
from services.queries import access_service_or_retained, service_bindings

router = Router(tags=["Bindings"], by_alias=True)
_LIST_PATH = "/projects/{project}/services/{service}/bindings"
_DETAIL_PATH = f"{_LIST_PATH}/{{binding}}"


class BindingUse(InputSchema):
    """In an edit, an omitted field stays, a given one is replaced entirely, and null removes it."""

    workload: Annotated[Workload, strict_input_validator(Workload)] | None = None
    """Mounts the Secret in this workload, which must be labelled
    `chandlery.internal/bindable=true`. Its pods restart."""
    secret_transforms: (
        list[Annotated[SecretTransform, strict_input_validator(SecretTransform)]] | None
    ) = Field(None, max_length=MAX_TRANSFORMS)
    """Changes to the Secret's keys, made in this order."""


class NewBinding(BindingUse):
    name: Name = Field(examples=["shop-api"])
    """Up to 63 lowercase letters, digits and hyphens. Also the Secret's name."""
    role: str = Field("", max_length=80)
    """The login's role. Default: the service's first."""
    endpoint: str = Field("", max_length=253)
    """The endpoint whose address goes in the Secret. Default: the login's own."""
    parameters: Json | None = None
    """For a broker, by the JSON Schema that its plan has as `broker.bindingParameters`."""


class Binding(VersionedOutput):
    name: str
    """As `{binding}` in paths."""
    project: str
    """The project that has it."""
    service: str
    """The service whose login it delivers."""
    role: str
    """The login's role."""
    endpoint: str
    """The endpoint whose address is in the Secret."""
    secret: str
    """The Secret's name, in the project."""
    workload: Workload | None
    """Where the Secret is to be mounted."""
    secret_transforms: list[SecretTransform]
    """Changes to the Secret's keys."""
    ready: bool
    """Whether its current spec is fully applied, the workload included."""
    delivered: bool
    """Whether the Secret is there."""
    state: str
    """Its state, as the console labels it."""
    reason: str
    """Why, as a stable code."""
    message: str
    """Why, in words."""
    credential_version: int | None
    """Rises with each new password."""
    created_at: datetime
    """When it was stored."""

    @classmethod
    def from_row(cls, row: models.Binding, service: models.Service) -> "Binding":
        binding = row.resource
        ready, badge = binding.status.condition(READY), badge_for(binding)
        return cls(
            etag=quote_etag(access.access_object_version(row)),
            name=row.name,
            project=row.namespace,
            service=row.service_name,
            role=binding.spec.role,
            endpoint=binding_endpoint_name(binding, service.resource),
            secret=binding.secret_name,
            workload=binding.spec.workload,
            secret_transforms=binding.spec.secret_transforms,
            ready=badge.tone == "good",
            delivered=has_secret(binding, service.resource),
            state=badge.label,
            reason=ready.reason if ready else Reason.CREDENTIAL_PENDING,
            message=ready.message if ready else "",
            credential_version=binding.status.credential_version,
            created_at=row.created_at,
        )


def _get_binding_for_update(
    actor: Actor, project: str, service: str, binding: str, if_match: str | None
) -> tuple[models.Service, models.Binding]:
    owner = access_service_or_retained(actor, project, service, Action.MANAGE)
    row = get_object_or_404(service_bindings(owner), name=binding)
    check_if_match(if_match, access.access_object_version(row), binding)
    return owner, row


@router.get(_LIST_PATH, response=Page[Binding])
def list_bindings(
    request: HttpRequest, project: str, service: str, paging: Query[PagingParams]
) -> Page[Binding]:
    """A service's bindings, the oldest first."""
    owner = access_service_or_retained(get_actor(request), project, service, Action.CONNECT)
    rows = service_bindings(owner)
    return paginate(
        request, paging, rows, lambda page: (Binding.from_row(row, owner) for row in page)
    )


@router.post(_LIST_PATH, response={201: Binding, 200: Binding})
def create_binding(
    request: HttpRequest, project: str, service: str, body: NewBinding, writing: Query[WriteParams]
) -> HttpResponse:
    """Delivers a login and an address as a Secret in the project, and keeps it up to date."""
    actor = get_actor(request)
    owner = access_service_or_retained(actor, project, service, Action.MANAGE)
    role = body.role or get_backend(owner).default_role
    endpoint = body.endpoint or owner.resource.default_endpoint(role)
    access.add_binding(
        actor,
        owner,
        owner.uid,
        body.name,
        role,
        endpoint,
        workload=body.workload,
        secret_transforms=body.secret_transforms or (),
        parameters=body.parameters,
    )
    row = get_written_row(actor, models.Binding, project, body.name)
    if row is None:
        raise refusal(Reason.NAME_TAKEN, f"The name {body.name} is taken.", "name")
    location = reverse("api:read_binding", args=[project, service, row.name])
    return writing.build_response(Binding.from_row(row, owner), HTTPStatus.CREATED, location)


@router.get(_DETAIL_PATH, response=Binding)
def read_binding(request: HttpRequest, project: str, service: str, binding: str) -> HttpResponse:
    owner = access_service_or_retained(get_actor(request), project, service, Action.CONNECT)
    row = get_object_or_404(service_bindings(owner), name=binding)
    return json_response(Binding.from_row(row, owner))


@router.patch(_DETAIL_PATH, response=Binding)
def edit_binding(
    request: HttpRequest,
    project: str,
    service: str,
    binding: str,
    body: BindingUse,
    writing: Query[WriteParams],
    if_match: IfMatch = None,
) -> HttpResponse:
    """Changes a binding's workload or transforms."""
    actor = get_actor(request)
    owner, row = _get_binding_for_update(actor, project, service, binding, if_match)
    spec = row.resource.spec.model_copy(update={k: getattr(body, k) for k in body.model_fields_set})
    version = access.access_object_version(row)
    access.change_binding(actor, owner, row, version, spec.workload, spec.secret_transforms or ())
    return writing.build_response(Binding.from_row(reload_row(actor, row), owner), HTTPStatus.OK)


@router.delete(_DETAIL_PATH, response={202: Binding, 200: Binding})
def delete_binding(
    request: HttpRequest,
    project: str,
    service: str,
    binding: str,
    writing: Query[WriteParams],
    if_match: IfMatch = None,
) -> HttpResponse:
    """Deletes a binding and its Secret. The password keeps working until it is rotated."""
    actor = get_actor(request)
    owner, row = _get_binding_for_update(actor, project, service, binding, if_match)
    access.remove_access_object(actor, owner, row, access.access_object_version(row))
    deleted = Binding.from_row(reload_row(actor, row), owner)
    return writing.build_response(deleted, HTTPStatus.ACCEPTED)
