"""REST endpoints that list, create, edit and delete services."""

from http import HTTPStatus
from typing import Literal

from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from ninja import Query, Router
from pydantic import Field

from catalog.project_catalog import ProjectCatalog
from chandlery.contract.errors import refusal
from chandlery.contract.kinds.common import DeletionPolicy
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.deletion import default_deletion_policy
from chandlery.core.accounts.actor import Actor, get_actor
from chandlery.core.accounts.policy import Action, access_project, authorize
from chandlery.core.mirror import models
from chandlery.core.rest.etags import IfMatch, check_if_match, json_response
from chandlery.core.rest.idempotency import get_request_key
from chandlery.core.rest.paging import Page, PagingParams, paginate
from chandlery.core.rest.problems import HttpProblemError
from chandlery.core.rest.query_strings import check_filters
from chandlery.core.rest.writes import WriteParams
from services import manifests
from services.api.operation_outputs import Change
from services.api.read_back import reload_row
from services.api.service_inputs import NewService, ServiceEdit
from services.api.service_outputs import EditedService, Service, serialize_services
from services.commands import create, edits, lifecycle, storage
from services.forms.filters import SORT_KEYS, STATE_BADGES, TROUBLE_LABELS, ServiceFilterForm
from services.queries import access_service, access_service_or_retained
from services.retained import retained_engine_records

router = Router(tags=["Services"], by_alias=True)
_LIST_PATH, _DETAIL_PATH = "/projects/{project}/services", "/projects/{project}/services/{service}"


class ServiceQuery(PagingParams):
    q: str = Field("", max_length=200)
    """Words to find in its name, project or plan; or its UID."""
    state: Literal[*map(str, STATE_BADGES)] | None = None  # type: ignore[valid-type]
    """A phase, or `Unknown` for those that are stale."""
    trouble: Literal[*map(str, TROUBLE_LABELS)] | None = None  # type: ignore[valid-type]
    """Stuck operations, failing backups, near a limit, not observed, or behind the catalog."""
    plan: str = Field("", max_length=253)
    """A plan's name."""
    sort: Literal[*map(str, SORT_KEYS)] | None = None  # type: ignore[valid-type]
    """The sort key. A leading minus reverses the order."""


class FleetQuery(ServiceQuery):
    organization: str = Field("", max_length=63)
    """An organization's slug."""


class Deleting(WriteParams):
    confirmation: str = Field("", max_length=253)
    """The service's name, once more. Without it nothing is deleted."""
    policy: DeletionPolicy | None = None
    """What happens to its data. Default: its `deletionPolicy`."""


def _get_service_or_retained(
    actor: Actor, project: str, handle: str, action: Action
) -> models.Service:
    """Finds a service or a retained engine. An engine's name gives a 404 that cites its UID."""
    authorize(actor, action, project, handle)
    try:
        return access_service_or_retained(actor, project, handle, action)
    except Http404:
        record = retained_engine_records().filter(namespace=project, service_name=handle).first()
        if record is None:
            raise
    message = (
        f"{handle} is no longer managed, but its engine keeps running."
        f" Use its UID, {record.service_uid}, in place of its name."
    )
    raise HttpProblemError(HTTPStatus.NOT_FOUND, "NotFound", message)


def _paginate_services(
    request: HttpRequest, query: ServiceQuery, sort: str, **scope: str
) -> Page[Service]:
    check_filters(filters := ServiceFilterForm(query.filters(), sort))
    rows = filters.apply_with_retained(
        models.Service.objects.filter(**scope), retained_engine_records().filter(**scope)
    )
    return paginate(request, query, rows, serialize_services)


@router.get(_LIST_PATH, response=Page[Service])
def list_services(request: HttpRequest, project: str, query: Query[ServiceQuery]) -> Page[Service]:
    """A project's services, the newest first, and then its retained engines."""
    access_project(get_actor(request), project)
    return _paginate_services(request, query, "-created", namespace=project)


@router.post(_LIST_PATH, response={201: Service, 200: Service})
def create_service(
    request: HttpRequest, project: str, body: NewService, writing: Query[WriteParams]
) -> HttpResponse:
    """Creates a service. Poll it until it is `ready`, `Rejected` or `Failed`."""
    actor = get_actor(request)
    catalog = ProjectCatalog.for_project(access_project(actor, project, Action.MANAGE))
    if offer := catalog.get_offer(body.plan):
        policy = default_deletion_policy(offer.plan)
        minimal = offer.spec.model_copy(update={"deletion_policy": policy})
        role = next(iter(offer.blueprint.roles), None)
    elif brokered := catalog.get_brokered_offer(body.plan):
        minimal, role = catalog.broker_catalog.minimal_spec(brokered.choice), brokered.default_role
    else:
        message = f"The project's catalog has no plan named {body.plan}."
        raise refusal(Reason.PLAN_NOT_ENTITLED, message, "plan")
    new = manifests.NewServiceRequest(
        project, body.name, body.build_spec(minimal), role if body.credential else None
    )
    [created] = serialize_services([create.create_service(actor, new, get_request_key(request))])
    location = reverse("api:read_service", args=[project, created.name])
    return writing.build_response(created, HTTPStatus.CREATED, location)


@router.get(_DETAIL_PATH, response=Service)
def read_service(request: HttpRequest, project: str, service: str) -> HttpResponse:
    row = _get_service_or_retained(get_actor(request), project, service, Action.VIEW)
    return json_response(serialize_services([row])[0])


@router.patch(_DETAIL_PATH, response=EditedService)
def edit_service(
    request: HttpRequest,
    project: str,
    service: str,
    body: ServiceEdit,
    writing: Query[WriteParams],
    if_match: IfMatch = None,
) -> HttpResponse:
    """An edit that restarts the engine becomes an operation, with its approval and its window."""
    actor = get_actor(request)
    row = access_service(actor, project, service, Action.MANAGE)
    check_if_match(if_match, version := manifests.manifest_version(row.manifest), service)
    result = edits.edit_service(actor, row, edits.EditRequest(version, body.apply_to(row)))
    edited = EditedService(
        **dict(serialize_services([reload_row(actor, row)])[0]),
        changes=[Change.model_validate(change) for change in result.changes],
        consequences=result.consequences,
    )
    return writing.build_response(edited, HTTPStatus.OK)


@router.delete(_DETAIL_PATH, response={202: Service, 200: Service})
def delete_service(
    request: HttpRequest,
    project: str,
    service: str,
    deleting: Query[Deleting],
    if_match: IfMatch = None,
) -> HttpResponse:
    """Starts deleting a service. Poll until the answer is 404; meanwhile its `message` says why.

    With `keepsEngine` in the answer, its engine runs on and stays listed as `Retained`. A project's
    admin removes that by its UID, with `policy=Delete`.
    """
    actor = get_actor(request)
    row = _get_service_or_retained(actor, project, service, Action.MANAGE)
    check_if_match(if_match, manifests.manifest_version(row.manifest), service)
    if row.retained:
        row = lifecycle.remove_retained_engine(actor, row, deleting.policy, deleting.confirmation)
    else:
        policy = deleting.policy or row.resource.spec.deletion_policy
        expected = lifecycle.ExpectedVersion(row.uid, row.generation)
        lifecycle.delete_service(actor, row, expected, policy, deleting.confirmation)
        row = reload_row(actor, row)
    return deleting.build_response(serialize_services([row])[0], HTTPStatus.ACCEPTED)


@router.post(f"{_DETAIL_PATH}/clean-up", response={202: Service, 200: Service})
def start_cleanup(
    request: HttpRequest, project: str, service: str, writing: Query[WriteParams]
) -> HttpResponse:
    """Opens a blocked service for removing data. Poll until `storageBlock.access` is `Cleanup`."""
    actor = get_actor(request)
    row = access_service(actor, project, service, Action.OPERATE)
    storage.request_cleanup(actor, row)
    [opened] = serialize_services([reload_row(actor, row)])
    return writing.build_response(opened, HTTPStatus.ACCEPTED)


@router.get("/fleet", response=Page[Service], tags=["Fleet"])
def list_fleet(request: HttpRequest, query: Query[FleetQuery]) -> Page[Service]:
    """Every project's services, the worst first. For providers and support."""
    authorize(get_actor(request), Action.OVERSEE)
    return _paginate_services(request, query, "state")
