"""An engine's secrets, and the form in which a login is handed to tenants."""

from urllib.parse import quote

from adapters import pki
from contract.kinds.service_status import Credential, Endpoint
from runtime import passwords
from runtime.families.postgresql.blueprint import OWNER, READONLY, REPLICATOR, SUPERUSER
from runtime.planes.interface import Engine

PATRONI_API = "patroni"


def new_secrets(name: str) -> dict[str, str]:
    authority = pki.new_authority(f"Chandlery {name}")
    server = pki.issue(authority, name)
    logins = (SUPERUSER, REPLICATOR, PATRONI_API, OWNER, READONLY)
    return {
        **{passwords.key_of(login): passwords.generate() for login in logins},
        "ca.crt": authority.certificate,
        "ca.key": authority.key,
        "tls.crt": server.certificate,
        "tls.key": server.key,
    }


def password(engine: Engine, role: str) -> str:
    return engine.secrets[passwords.key_of(role)]


def tenant_logins(engine: Engine) -> list[Credential]:
    parameters = engine.configuration.parameters
    usernames = {
        OWNER: parameters["owner"],
        **({READONLY: READONLY} if parameters["readonlyRole"] else {}),
    }
    own = [passwords.describe(engine.secrets, role, name) for role, name in usernames.items()]
    return own + passwords.added_logins(engine.secrets)


def connection(engine: Engine, credential: Credential, endpoint: Endpoint) -> dict[str, str]:
    address = endpoint.addresses[0]
    database = credential.database or engine.configuration.parameters["database"]
    place = f"{address.host}:{address.port}/{quote(database, safe='')}"
    secret = password(engine, credential.role)
    login = f"{quote(credential.username, safe='')}:{quote(secret, safe='')}"
    return {
        "username": credential.username,
        "password": secret,
        "host": address.host,
        "port": str(address.port),
        "dbname": database,
        "sslmode": "verify-full",
        "ca.crt": engine.secrets["ca.crt"],
        "uri": f"postgresql://{login}@{place}?sslmode=verify-full",
    }
