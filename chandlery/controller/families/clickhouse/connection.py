"""Builds the connection details that a ClickHouse binding delivers."""

from chandlery.contract.kinds.service_status import Address, ServiceCredential
from chandlery.controller.planes.credentials import build_connection_values
from chandlery.controller.planes.interface import Engine


def build_connection_details(
    engine: Engine, credential: ServiceCredential, native: Address, https: Address
) -> dict[str, str]:
    database = engine.configuration.parameters["database"]
    rest = f"/{database}?secure=true&skip_verify=false"
    return build_connection_values(engine, credential, native, "clickhouse", rest) | {
        "database": database,
        "tls": "verify-full",
        "httpsPort": str(https.port),
        "httpsUrl": f"https://{https}",
        "jdbcUrl": f"jdbc:clickhouse://{https}/{database}?ssl=true&sslmode=STRICT",
    }
