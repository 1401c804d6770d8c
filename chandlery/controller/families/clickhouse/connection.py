from chandlery.contract.kinds.service_status import Address, Credential
from chandlery.controller.planes.credentials import delivered
from chandlery.controller.planes.interface import Engine


def secret_keys(
    engine: Engine, credential: Credential, native: Address, https: Address
) -> dict[str, str]:
    database = engine.configuration.parameters["database"]
    rest = f"/{database}?secure=true&skip_verify=false"
    return delivered(engine, credential, native, "clickhouse", rest) | {
        "database": database,
        "tls": "verify-full",
        "httpsPort": str(https.port),
        "httpsUrl": f"https://{https.host}:{https.port}",
        "jdbcUrl": f"jdbc:clickhouse://{https.host}:{https.port}/{database}?ssl=true&sslmode=STRICT",
    }
