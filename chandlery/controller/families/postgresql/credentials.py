"""Generates an engine's secrets, and builds the connection details that tenants get."""

from urllib.parse import quote

from chandlery.contract.kinds.service_status import ServiceCredential, ServiceEndpoint
from chandlery.controller import passwords
from chandlery.controller.families.postgresql.blueprint import (
    OWNER,
    READONLY,
    REPLICATOR,
    SUPERUSER,
)
from chandlery.controller.planes import credentials
from chandlery.controller.planes.interface import Engine

PATRONI_API_ROLE = "patroni"


def generate_secrets(name: str) -> dict[str, str]:
    return credentials.generate_secrets(
        name, (SUPERUSER, REPLICATOR, PATRONI_API_ROLE, OWNER, READONLY)
    )


def tenant_logins(engine: Engine) -> list[ServiceCredential]:
    parameters = engine.configuration.parameters
    usernames = {
        OWNER: parameters["owner"],
        **({READONLY: READONLY} if parameters["readonlyRole"] else {}),
    }
    built_in = [
        passwords.read_credential(engine.secrets, role, name) for role, name in usernames.items()
    ]
    return built_in + passwords.list_added_logins(engine.secrets)


def connection_values(
    engine: Engine, credential: ServiceCredential, endpoint: ServiceEndpoint
) -> dict[str, str]:
    database = credential.database or engine.configuration.parameters["database"]
    path = f"/{quote(database, safe='')}?sslmode=verify-full"
    common = credentials.build_connection_values(
        engine, credential, endpoint.addresses[0], "postgresql", path
    )
    return common | {"dbname": database, "sslmode": "verify-full"}
