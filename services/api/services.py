from http import HTTPStatus
from typing import Literal

from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from ninja import Query, Router
from pydantic import Field

from catalog.queries import Shelf
from chandlery.contract.errors import refusal
from chandlery.contract.kinds.common import DeletionPolicy
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.deletion import default_policy
from chandlery.core.accounts.actor import Actor, actor_of
from chandlery.core.accounts.policy import Action, access_project, authorize
from chandlery.core.mirror import models
from chandlery.core.rest.paging import Page, Paging, page_of
from chandlery.core.rest.problems import HttpRefusal
from chandlery.core.rest.query_strings import check_filters
from chandlery.core.rest.repeats import request_key
from chandlery.core.rest.versions import IfMatch, answer, check_match
from chandlery.core.rest.writes import Writing
from services import manifests
from services.api.operation_outputs import Change
from services.api.service_inputs import NewService, ServiceEdit
from services.api.service_outputs import EditedService, Service, present_services
from services.api.written import renewed
from services.commands import create, edits, lifecycle
from services.forms.filters import SORTS, STATES, TROUBLES, ServiceFilter
from services.kept import kept_records
from services.queries import access_engine, access_service

router = Router(tags=["Services"], by_alias=True)
_ALL, _ONE = "/projects/{project}/services", "/projects/{project}/services/{service}"


class ServiceQuery(Paging):
    q: str = Field("", max_length=200)
    """Words to find in its name, project or plan; or its UID."""
    state: Literal[*map(str, STATES)] | None = None  # type: ignore[valid-type]
    """A phase, or `Unknown` for those that are stale."""
    trouble: Literal[*map(str, TROUBLES)] | None = None  # type: ignore[valid-type]
    """Stuck operations, failing backups, near a limit, not observed, or behind the catalog."""
    plan: str = Field("", max_length=253)
    """A plan's name."""
    sort: Literal[*map(str, SORTS)] | None = None  # type: ignore[valid-type]
    """A minus reverses it."""


class FleetQuery(ServiceQuery):
    organization: str = Field("", max_length=63)
    """An organization's slug."""


class Deleting(Writing):
    confirmation: str = Field("", max_length=253)
    """The service's name, once more. Without it nothing is deleted."""
    policy: DeletionPolicy | None = None
    """What happens to its data. Default: its `deletionPolicy`."""


def _found(actor: Actor, project: str, handle: str, action: Action) -> models.Service:
    """Finds a service or a kept engine. A kept engine's name answers 404, and says where it is."""
    authorize(actor, action, project, handle)
    try:
        return access_engine(actor, project, handle, action)
    except Http404:
        record = kept_records().filter(namespace=project, service_name=handle).first()
        if record is None:
            raise
    message = (
        f"{handle} is no longer managed, but its engine keeps running."
        f" Use its UID, {record.service_uid}, in place of its name."
    )
    raise HttpRefusal(HTTPStatus.NOT_FOUND, "NotFound", message)


def _listed(request: HttpRequest, query: ServiceQuery, sort: str, **scope: str) -> Page[Service]:
    check_filters(filters := ServiceFilter(query.filters(), sort))
    rows = filters.apply_with_retained(
        models.Service.objects.filter(**scope), kept_records().filter(**scope)
    )
    return page_of(request, query, rows, present_services)


@router.get(_ALL, response=Page[Service])
def list_services(request: HttpRequest, project: str, query: Query[ServiceQuery]) -> Page[Service]:
    """A project's services, the newest first, and then its kept engines."""
    access_project(actor_of(request), project)
    return _listed(request, query, "-created", namespace=project)


@router.post(_ALL, response={201: Service, 200: Service})
def create_service(
    request: HttpRequest, project: str, body: NewService, writing: Query[Writing]
) -> HttpResponse:
    """Stores the service. Read it until it is `ready`, `Rejected` or `Failed`."""
    actor = actor_of(request)
    shelf = Shelf.for_project(access_project(actor, project, Action.MANAGE))
    if offer := shelf.get_offer(body.plan):
        least = offer.spec.model_copy(update={"deletion_policy": default_policy(offer.plan)})
        role = next(iter(offer.blueprint.roles), None)
    elif brokered := shelf.get_brokered_offer(body.plan):
        least, role = shelf.broker_catalog.minimal_spec(brokered.choice), brokered.default_role
    else:
        message = f"The project's catalog has no plan named {body.plan}."
        raise refusal(Reason.PLAN_NOT_ENTITLED, message, "plan")
    new = manifests.NewService(
        project, body.name, body.build_spec(least), role if body.credential else None
    )
    [made] = present_services([create.create_service(actor, new, request_key(request))])
    location = reverse("api:read_service", args=[project, made.name])
    return writing.build_response(made, HTTPStatus.CREATED, location)


@router.get(_ONE, response=Service)
def read_service(request: HttpRequest, project: str, service: str) -> HttpResponse:
    return answer(present_services([_found(actor_of(request), project, service, Action.VIEW)])[0])


@router.patch(_ONE, response=EditedService)
def edit_service(
    request: HttpRequest,
    project: str,
    service: str,
    body: ServiceEdit,
    writing: Query[Writing],
    if_match: IfMatch = None,
) -> HttpResponse:
    """An edit that restarts the engine becomes an operation, with its approval and its window."""
    actor = actor_of(request)
    row = access_service(actor, project, service, Action.MANAGE)
    check_match(if_match, version := manifests.version_of(row.manifest), service)
    done = edits.edit_service(actor, row, edits.Edit(version, body.apply_to(row)))
    edited = EditedService(
        **dict(present_services([renewed(actor, row)])[0]),
        changes=[Change.model_validate(each) for each in done.changes],
        consequences=done.consequences,
    )
    return writing.build_response(edited, HTTPStatus.OK)


@router.delete(_ONE, response={202: Service, 200: Service})
def delete_service(
    request: HttpRequest,
    project: str,
    service: str,
    deleting: Query[Deleting],
    if_match: IfMatch = None,
) -> HttpResponse:
    """Begins to delete it. Read it until the answer is 404; meanwhile its `message` says why.

    With `keepsEngine` in the answer, its engine runs on and stays listed as `Retained`. A project's
    admin removes that by its UID, with `policy=Delete`.
    """
    actor = actor_of(request)
    row = _found(actor, project, service, Action.MANAGE)
    check_match(if_match, manifests.version_of(row.manifest), service)
    if row.retained:
        going = lifecycle.remove_kept_engine(actor, row, deleting.policy, deleting.confirmation)
        return deleting.build_response(present_services([going])[0], HTTPStatus.ACCEPTED)
    policy = deleting.policy or row.resource.spec.deletion_policy
    seen = lifecycle.Seen(row.uid, row.generation)
    lifecycle.delete_service(actor, row, seen, policy, deleting.confirmation)
    return deleting.build_response(present_services([renewed(actor, row)])[0], HTTPStatus.ACCEPTED)


@router.get("/fleet", response=Page[Service], tags=["Fleet"])
def list_fleet(request: HttpRequest, query: Query[FleetQuery]) -> Page[Service]:
    """Every project's services, the worst first. For providers and support."""
    authorize(actor_of(request), Action.OVERSEE)
    return _listed(request, query, "state")
