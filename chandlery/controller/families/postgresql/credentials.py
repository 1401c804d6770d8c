"""An engine's secrets, and the form in which a login is handed to tenants."""

from urllib.parse import quote

from chandlery.contract.kinds.service_status import Credential, Endpoint
from chandlery.controller import passwords
from chandlery.controller.families.postgresql.blueprint import (
    OWNER,
    READONLY,
    REPLICATOR,
    SUPERUSER,
)
from chandlery.controller.planes import credentials
from chandlery.controller.planes.interface import Engine

PATRONI_API = "patroni"


def new_secrets(name: str) -> dict[str, str]:
    return credentials.new_secrets(name, (SUPERUSER, REPLICATOR, PATRONI_API, OWNER, READONLY))


def tenant_logins(engine: Engine) -> list[Credential]:
    parameters = engine.configuration.parameters
    usernames = {
        OWNER: parameters["owner"],
        **({READONLY: READONLY} if parameters["readonlyRole"] else {}),
    }
    own = [passwords.describe(engine.secrets, role, name) for role, name in usernames.items()]
    return own + passwords.added_logins(engine.secrets)


def connection(engine: Engine, credential: Credential, endpoint: Endpoint) -> dict[str, str]:
    database = credential.database or engine.configuration.parameters["database"]
    rest = f"/{quote(database, safe='')}?sslmode=verify-full"
    common = credentials.delivered(engine, credential, endpoint.addresses[0], "postgresql", rest)
    return common | {"dbname": database, "sslmode": "verify-full"}
