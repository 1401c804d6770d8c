"""Generates an engine's secrets, and the connection details that tenants receive."""

from collections.abc import Iterable
from urllib.parse import quote

from chandlery.adapters import pki
from chandlery.contract.kinds.service_status import Address, ServiceCredential
from chandlery.controller import passwords
from chandlery.controller.planes.interface import Engine

TLS_FILES = ("ca.crt", "tls.crt", "tls.key")


def generate_secrets(name: str, roles: Iterable[str]) -> dict[str, str]:
    authority = pki.create_ca(f"Chandlery {name}")
    server = pki.issue_certificate(authority, name)
    return {
        **{passwords.secret_key(role): passwords.generate() for role in roles},
        "ca.crt": authority.certificate,
        "ca.key": authority.key,
        "tls.crt": server.certificate,
        "tls.key": server.key,
    }


def get_password(engine: Engine, role: str) -> str:
    return engine.secrets[passwords.secret_key(role)]


def build_connection_values(
    engine: Engine, credential: ServiceCredential, address: Address, scheme: str, rest: str = ""
) -> dict[str, str]:
    """Returns the keys of a delivered Secret. `rest` follows the port in the URI."""
    secret = get_password(engine, credential.role)
    login = f"{quote(credential.username, safe='')}:{quote(secret, safe='')}"
    return {
        "username": credential.username,
        "password": secret,
        "host": address.host,
        "port": str(address.port),
        "ca.crt": engine.secrets["ca.crt"],
        "certificates": engine.secrets["ca.crt"],  # servicebinding.io's name for the same.
        "uri": f"{scheme}://{login}@{address}{rest}",
    }
