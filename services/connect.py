"""The Connect card: all that is needed to connect, but for the password."""

from dataclasses import dataclass
from string import Template

from contract.kinds import ManagedService, ServiceBinding
from contract.kinds.binding import READY
from contract.kinds.blueprint import Blueprint
from contract.names import digest


@dataclass(frozen=True)
class Connection:
    host: str
    port: int
    database: str
    username: str
    ca_file: str
    snippets: dict[str, str]
    binding: ServiceBinding | None

    @property
    def pending(self) -> str:
        ready = self.binding.status.condition(READY) if self.binding else None
        return ready.message if ready else "Delivering the credential."

    @property
    def key(self) -> str:
        """The card is left alone by page updates, with its revealed password, while this holds."""
        binding = self.binding and (
            self.binding.uid,
            self.binding.status.credential_version,
            self.pending,
        )
        return digest(repr((self.snippets, binding)))


def ca_file_name(service: ManagedService) -> str:
    return f"{service.name}-ca.crt"


def connection_for(
    service: ManagedService, blueprint: Blueprint, bindings: list[ServiceBinding]
) -> Connection | None:
    status = service.status
    if not (status.endpoints and status.credentials):
        return None
    logins = {each.role: each.username for each in status.credentials}
    usable = [each for each in bindings if each.spec.role in logins]
    # The most capable login that has arrived.
    binding = min(
        usable,
        key=lambda each: (not each.delivered, list(logins).index(each.spec.role)),
        default=None,
    )
    address = status.endpoints[0].addresses[0]
    database = status.engine_details.get("database", "")
    username = logins[binding.spec.role] if binding else status.credentials[0].username
    ca_file = ca_file_name(service)
    values = {
        "host": address.host,
        "port": address.port,
        "database": database,
        "username": username,
    }
    snippets = {
        each.title: Template(each.template).safe_substitute(values, ca_file=ca_file).rstrip()
        for each in blueprint.snippets
    }
    return Connection(address.host, address.port, database, username, ca_file, snippets, binding)
