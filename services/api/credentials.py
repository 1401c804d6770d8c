"""REST endpoints for a service's connection details and passwords."""

from django.http import HttpRequest
from ninja import Query, Router
from pydantic import Field

from chandlery.contract.errors import refusal
from chandlery.contract.kinds.blueprint import Client
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.logins import binding_endpoint_name
from chandlery.core.accounts.actor import get_actor
from chandlery.core.accounts.policy import Action
from chandlery.core.mirror import models
from chandlery.core.rest.schemas import OutputSchema, QueryParams
from services import connection_info
from services.commands import credentials
from services.queries import access_service_or_retained, get_service_blueprint, service_bindings

router = Router(tags=["Credentials"], by_alias=True)
_SERVICE_PATH = "/projects/{project}/services/{service}"


class Choice(QueryParams):
    role: str = Field("", max_length=80)
    """Which login. Default: the most capable that has been delivered."""
    endpoint: str = Field("", max_length=253)
    """Which endpoint. Default: the login's own."""


class CredentialChoice(Choice):
    binding: str = Field("", max_length=253)
    """Which binding's Secret to read, in place of a `role`."""


class Connection(OutputSchema):
    role: str
    """The login's role."""
    endpoint: str
    """The endpoint's name."""
    host: str
    """The name in the server's certificate."""
    port: int
    """The TCP port."""
    database: str
    """Empty in a family that has none."""
    username: str
    """The login."""
    reachable_from: str
    """From where clients may connect, in words."""
    ca_certificate: str
    """The service's certificate authority, in PEM. Every endpoint demands TLS."""
    binding: str | None
    """The binding that delivers this login, if there is one."""
    delivered: bool
    """Whether its password can be read yet."""
    roles: list[str]
    """What `role` may be."""
    endpoints: list[str]
    """What `endpoint` may be."""
    snippets: dict[str, str]
    """Code that connects, by client or language."""
    client: Client | None
    """How to start the engine's own client, if it has one."""


class Credential(OutputSchema):
    binding: str
    """The binding whose Secret was read."""
    username: str
    """The login."""
    password: str
    """Its password."""
    uri: str
    """The connection URI, with the password in it, percent-encoded."""
    values: dict[str, str]
    """Every key of the Secret."""
    connection: Connection | None
    """Null for a service that publishes no endpoints."""


def _build_connection(service: models.Service, role: str, endpoint: str) -> Connection | None:
    blueprint = get_service_blueprint(service)
    bindings = [row.resource for row in service_bindings(service)]
    info = blueprint and connection_info.build_connection_info(
        service.resource, blueprint, bindings, {"role": role, "endpoint": endpoint}
    )
    if not (blueprint and info):
        return None
    connection_info.check_role_and_endpoint(service.resource, role, endpoint)
    return Connection(
        role=info.login.role,
        endpoint=info.endpoint.name,
        host=info.address.host,
        port=info.address.port,
        database=info.database,
        username=info.login.username,
        reachable_from=info.endpoint.reachable_from,
        ca_certificate=info.endpoint.tls.ca_certificate,
        binding=info.binding.name if info.binding else None,
        delivered=info.delivered,
        roles=info.roles,
        endpoints=info.endpoints,
        snippets=info.snippets,
        client=blueprint.client,
    )


@router.get(f"{_SERVICE_PATH}/connection", response=Connection)
def read_connection(
    request: HttpRequest, project: str, service: str, choice: Query[Choice]
) -> Connection:
    """Returns everything needed to connect, except the password."""
    row = access_service_or_retained(get_actor(request), project, service, Action.CONNECT)
    connection = _build_connection(row, choice.role, choice.endpoint)
    if connection is None:
        raise refusal(Reason.CREDENTIAL_PENDING, "The service has published no address.")
    return connection


@router.post(f"{_SERVICE_PATH}/credential", response=Credential)
def reveal_credential(
    request: HttpRequest, project: str, service: str, choice: Query[CredentialChoice]
) -> Credential:
    """Reads a delivered password. It changes nothing, but each call is on the audit record."""
    actor = get_actor(request)
    row = access_service_or_retained(actor, project, service, Action.REVEAL)
    bindings = [binding.resource for binding in service_bindings(row)]
    binding = connection_info.select_binding(row.resource, bindings, choice.binding, choice.role)
    endpoint = binding_endpoint_name(binding, row.resource) if choice.binding else ""
    connection = _build_connection(row, binding.spec.role, choice.endpoint or endpoint)
    revealed = credentials.reveal_credential(
        actor, row, binding.name, connection.endpoint if connection else ""
    )
    return Credential(
        binding=binding.name,
        username=revealed.username,
        password=revealed.password,
        uri=revealed.uri,
        values=dict(revealed.values),
        connection=connection,
    )
