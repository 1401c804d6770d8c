"""An engine's secrets, and the form in which a login is handed to tenants."""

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
    own = [
        passwords.read_credential(engine.secrets, role, name) for role, name in usernames.items()
    ]
    return own + passwords.list_added_logins(engine.secrets)


def connection_values(
    engine: Engine, credential: ServiceCredential, endpoint: ServiceEndpoint
) -> dict[str, str]:
    database = credential.database or engine.configuration.parameters["database"]
    rest = f"/{quote(database, safe='')}?sslmode=verify-full"
    common = credentials.build_connection_values(
        engine, credential, endpoint.addresses[0], "postgresql", rest
    )
    return common | {"dbname": database, "sslmode": "verify-full"}
