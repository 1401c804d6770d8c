"""The Connect card: all that is needed to connect, but for the password."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from string import Template

from chandlery.contract.errors import refusal
from chandlery.contract.kinds import ManagedService, ServiceBinding
from chandlery.contract.kinds.binding import READY
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.service_status import Address, ServiceCredential, ServiceEndpoint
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
    choices: tuple[list[str], list[str]]
    """The service's roles and endpoints."""
    delivered: bool
    ca_file: str
    uri_ca_parameter: str | None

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
        """The card is left alone by page updates, with its revealed password, while this holds."""
        binding = self.binding and (
            self.binding.uid,
            self.binding.status.credential_version,
            self.pending_message,
        )
        return digest(repr((self.login.role, self.address, self.choices, binding)))


def ca_file_name(service: ManagedService) -> str:
    return f"{service.name}-ca.crt"


def has_secret(binding: ServiceBinding, service: ManagedService) -> bool:
    """A kept engine's binding is not `Ready`, since its service is gone, but keeps its Secret."""
    return binding.status.secret_ref is not None if service.retained else binding.delivered


def build_connection_info(
    service: ManagedService,
    blueprint: Blueprint,
    bindings: list[ServiceBinding],
    asked: Mapping[str, object],
) -> ConnectionInfo | None:
    """`asked` may name a `role` and an `endpoint`. Otherwise: the most capable that has arrived."""
    status = service.status
    if not (status.endpoints and status.credentials):
        return None
    # The card reads the usual keys, which a transform may have renamed or replaced.
    bindings = [each for each in bindings if not each.spec.secret_transforms]
    arrived = {each.spec.role for each in bindings if has_secret(each, service)}
    login = min(
        status.credentials,
        key=lambda each: (
            each.role != asked.get("role"),
            each.user_defined or each.role not in arrived,
        ),
    )
    wanted = asked.get("endpoint") or service.default_endpoint(login.role)
    endpoint = min(status.endpoints, key=lambda each: each.name != wanted)
    binding = min(
        (each for each in bindings if each.spec.role == login.role),
        key=lambda each: (
            not has_secret(each, service),
            binding_endpoint_name(each, service) != endpoint.name,
        ),
        default=None,
    )
    address, database = (
        endpoint.addresses[0],
        login.database or status.engine_details.get("database", ""),
    )
    names = {"database": database, "username": login.username}
    # A login of the tenant's own making can have any name, and must not become part of a command.
    values = {
        key: name if shlex.quote(name) == name else key.upper() for key, name in names.items()
    }
    values |= {"host": address.host, "port": str(address.port), "ca_file": ca_file_name(service)}
    snippets = {
        each.title: Template(each.template).safe_substitute(values).rstrip()
        for each in blueprint.snippets
    }
    leads_to = next((e.description for e in blueprint.endpoints if e.name == endpoint.name), "")
    choices = [each.role for each in status.credentials], [each.name for each in status.endpoints]
    delivered = binding is not None and has_secret(binding, service)
    ca = values["ca_file"], blueprint.client.uri_ca_parameter if blueprint.client else None
    return ConnectionInfo(
        login, endpoint, leads_to, database, snippets, binding, choices, delivered, *ca
    )


def check_role_and_endpoint(service: ManagedService, role: str, endpoint: str) -> None:
    """Either may be empty, which leaves it to the service."""
    status = service.status
    for what, chosen, known in (
        ("role", role, [each.role for each in status.credentials]),
        ("endpoint", endpoint, [each.name for each in status.endpoints]),
    ):
        if chosen and chosen not in known:
            message = f"The service has no such {what}. It has: {', '.join(known) or 'none'}."
            raise refusal(Reason.INVALID_INPUT, message, what)


def select_binding(
    service: ManagedService, bindings: list[ServiceBinding], name: str, role: str
) -> ServiceBinding:
    """The one of that name, or else one of that login, or else of the most capable."""
    if name:
        if named := next((each for each in bindings if each.name == name), None):
            return named
        raise refusal(Reason.INVALID_INPUT, "The service has no such binding.", "binding")
    if service.status.credentials:
        check_role_and_endpoint(service, role, "")
    ranks = {each.role: rank for rank, each in enumerate(service.status.credentials)}
    best = min(
        (e for e in bindings if role in ("", e.spec.role) and not e.spec.secret_transforms),
        key=lambda each: (not has_secret(each, service), ranks.get(each.spec.role, len(ranks))),
        default=None,
    )
    if best is None:
        message = "This login has no binding. An admin or a developer can add one to the service."
        raise refusal(Reason.CREDENTIAL_UNAVAILABLE, message)
    return best
