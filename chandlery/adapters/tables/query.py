"""The query that the reader passes to its worker process, and the limits on its result."""

from dataclasses import dataclass, field

TIMEOUT_SECONDS = 60
MAX_ROWS = 100_000
MAX_BYTES = 64 * 2**20


@dataclass(frozen=True)
class TableQuery:
    postgresql: bool
    host: str
    port: int
    username: str
    password: str = field(repr=False)
    database: str
    schema: str | None
    table: str
    columns: list[str]
    tls: str
    ca_certificate: str
    allowed_networks: list[str]
    timeout_seconds: float = TIMEOUT_SECONDS
