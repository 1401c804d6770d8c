from dataclasses import dataclass, field

SECONDS = 60
MOST_ROWS = 100_000
MOST_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Query:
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
    authority: str
    allowed_networks: list[str]
    seconds: float = SECONDS
