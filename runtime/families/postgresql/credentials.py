"""An engine's secrets, and the form in which a login is handed to tenants."""

import secrets
from urllib.parse import quote

from adapters import pki
from contract.kinds.service_status import Credential, Endpoint
from runtime.families.postgresql.blueprint import OWNER, READONLY, REPLICATOR, SUPERUSER
from runtime.planes.interface import Engine

PATRONI_API = "patroni"


def new_secrets(name: str) -> dict[str, str]:
    authority = pki.new_authority(f"Chandlery {name}")
    server = pki.issue(authority, name)
    logins = (SUPERUSER, REPLICATOR, PATRONI_API, OWNER, READONLY)
    return {
        # Letters and digits: safe in any file or URL, and selected whole by a double click.
        **{f"{login}-password": secrets.token_hex(16) for login in logins},
        "ca.crt": authority.certificate,
        "ca.key": authority.key,
        "tls.crt": server.certificate,
        "tls.key": server.key,
    }


def password(engine: Engine, role: str) -> str:
    return engine.secrets[f"{role}-password"]


def tenant_logins(engine: Engine) -> list[Credential]:
    parameters = engine.configuration.parameters
    logins = [Credential(role=OWNER, username=parameters["owner"], version=1)]
    if parameters["readonlyRole"]:
        logins.append(Credential(role=READONLY, username=READONLY, version=1))
    return logins


def connection(engine: Engine, credential: Credential, endpoint: Endpoint) -> dict[str, str]:
    address, database = endpoint.addresses[0], engine.configuration.parameters["database"]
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
        "uri": f"postgresql://{login}@{address.host}:{address.port}/{database}?sslmode=verify-full",
    }
