"""Builds the Connect card: everything needed to connect, except the password."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from string import Template

from chandlery.contract.errors import refusal
from chandlery.contract.kinds import ManagedService, ServiceBinding
from chandlery.contract.kinds.binding import READY
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.service_status import (
    Address,
    ServiceCondition,
    ServiceCredential,
    ServiceEndpoint,
)
from chandlery.contract.names import digest
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.logins import binding_endpoint_name
from chandlery.contract.uris import with_ca_file


@dataclass(frozen=True)
class ConnectionInfo:
    login: ServiceCredential
    endpoint: ServiceEndpoint
    endpoint_description: str
    database: str
    snippets: dict[str, str]
    binding: ServiceBinding | None
    roles: list[str]
    endpoints: list[str]
    delivered: bool
    ca_file: str
    uri_ca_parameter: str | None
    ranges_warning: str = ""

    def uri_with_ca_file(self, uri: str) -> str:
        """Returns the delivered URI, made to find the CA certificate where the snippets do."""
        return with_ca_file(uri, self.uri_ca_parameter, self.ca_file)

    @property
    def address(self) -> Address:
        return self.endpoint.addresses[0]

    @property
    def pending_message(self) -> str:
        ready = self.binding.status.condition(READY) if self.binding else None
        return ready.message if ready else "Delivering the credential."

    @property
    def render_key(self) -> str:
        """A key that changes only when the card must be redrawn, hiding a revealed password."""
        binding = self.binding and (
            self.binding.uid,
            self.binding.status.credential_version,
            self.pending_message,
        )
        reach = self.address, self.endpoint.reachable_from, self.ranges_warning
        return digest(repr((self.login.role, reach, self.roles, self.endpoints, binding)))


def ca_file_name(service: ManagedService) -> str:
    return f"{service.name}-ca.crt"


def has_secret(binding: ServiceBinding, service: ManagedService) -> bool:
    """Whether the binding has a Secret. A retained engine's does, although it is not `Ready`."""
    return binding.status.secret_ref is not None if service.retained else binding.delivered


def build_connection_info(
    service: ManagedService,
    blueprint: Blueprint,
    bindings: list[ServiceBinding],
    query: Mapping[str, object],
) -> ConnectionInfo | None:
    """Describes the `role` and `endpoint` in `query`, or else the most capable delivered login."""
    status = service.status
    if not (status.endpoints and status.credentials):
        return None
    # The card reads the usual keys, which a transform may have renamed or replaced.
    bindings = [binding for binding in bindings if not binding.spec.secret_transforms]
    delivered_roles = {binding.spec.role for binding in bindings if has_secret(binding, service)}
    login = min(
        status.credentials,
        key=lambda login: (
            login.role != query.get("role"),
            login.user_defined or login.role not in delivered_roles,
        ),
    )
    endpoint_name = query.get("endpoint") or service.default_endpoint(login.role)
    endpoint = min(status.endpoints, key=lambda endpoint: endpoint.name != endpoint_name)
    binding = min(
        (binding for binding in bindings if binding.spec.role == login.role),
        key=lambda binding: (
            not has_secret(binding, service),
            binding_endpoint_name(binding, service) != endpoint.name,
        ),
        default=None,
    )
    address = endpoint.addresses[0]
    database = login.database or status.engine_details.get("database", "")
    names = {"database": database, "username": login.username}
    # A login that the tenant made can have any name, and must not become part of a command.
    values = {
        key: name if shlex.quote(name) == name else key.upper() for key, name in names.items()
    }
    values |= {"host": address.host, "port": str(address.port), "ca_file": ca_file_name(service)}
    snippets = {
        # Before a port, an IPv6 address needs brackets.
        snippet.title: Template(snippet.template.replace("$host:$port", "$address"))
        .safe_substitute(values, address=address)
        .rstrip()
        for snippet in blueprint.snippets
    }
    description = next((e.description for e in blueprint.endpoints if e.name == endpoint.name), "")
    roles = [credential.role for credential in status.credentials]
    endpoints = [endpoint.name for endpoint in status.endpoints]
    delivered = binding is not None and has_secret(binding, service)
    ca = values["ca_file"], blueprint.client.uri_ca_parameter if blueprint.client else None
    limited = status.condition(ServiceCondition.RANGES_LIMITED)
    return ConnectionInfo(
        login,
        endpoint,
        description,
        database,
        snippets,
        binding,
        roles,
        endpoints,
        delivered,
        *ca,
        ranges_warning=limited.message if limited else "",
    )


def check_role_and_endpoint(service: ManagedService, role: str, endpoint: str) -> None:
    """Refuses a role or an endpoint that the service lacks. Empty means the default."""
    status = service.status
    for field, chosen, known in (
        ("role", role, [login.role for login in status.credentials]),
        ("endpoint", endpoint, [endpoint.name for endpoint in status.endpoints]),
    ):
        if chosen and chosen not in known:
            message = f"The service has no such {field}. It has: {', '.join(known) or 'none'}."
            raise refusal(Reason.INVALID_INPUT, message, field)


def select_binding(
    service: ManagedService, bindings: list[ServiceBinding], name: str, role: str
) -> ServiceBinding:
    """Returns the binding of that name, or else one for that role, or else the most capable."""
    if name:
        if named := next((binding for binding in bindings if binding.name == name), None):
            return named
        raise refusal(Reason.INVALID_INPUT, "The service has no such binding.", "binding")
    if service.status.credentials:
        check_role_and_endpoint(service, role, "")
    ranks = {login.role: rank for rank, login in enumerate(service.status.credentials)}
    best = min(
        (e for e in bindings if role in ("", e.spec.role) and not e.spec.secret_transforms),
        key=lambda binding: (
            not has_secret(binding, service),
            ranks.get(binding.spec.role, len(ranks)),
        ),
        default=None,
    )
    if best is None:
        message = "This login has no binding. An admin or a developer can add one to the service."
        raise refusal(Reason.CREDENTIAL_UNAVAILABLE, message)
    return best
