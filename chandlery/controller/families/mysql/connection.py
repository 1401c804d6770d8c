"""Builds the connection details that a MySQL or MariaDB binding's Secret holds."""

from chandlery.contract.kinds.service_status import ServiceCredential, ServiceEndpoint
from chandlery.controller.planes.credentials import build_connection_values
from chandlery.controller.planes.interface import Engine


def build_connection_details(
    engine: Engine, credential: ServiceCredential, endpoint: ServiceEndpoint, jdbc_url_template: str
) -> dict[str, str]:
    address, database = endpoint.addresses[0], engine.configuration.parameters["database"]
    return build_connection_values(engine, credential, address, "mysql", f"/{database}") | {
        "database": database,
        "tls": "verify-full",
        "jdbcUrl": jdbc_url_template.format(f"{address}/{database}"),
    }
