"""Records beside an engine's files what the cluster last said of it.

`chandlery rollback` reads this while the cluster is stopped, to learn which engines the older
cluster would no longer describe.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, JsonValue

from chandlery.adapters.files import write_private
from chandlery.contract.names import digest
from chandlery.controller import passwords
from chandlery.controller.planes.interface import Engine

_FILE = "service.json"


class ServiceRecord(BaseModel):
    configuration: dict[str, JsonValue]
    data_id: str
    passwords_digest: str
    unfinished_operations: list[str]


def write(folder: Path, engine: Engine, unfinished_operations: Iterable[str]) -> None:
    """Writes the record if the engine's folder exists. A full disk leaves none, not a stale one."""
    record = ServiceRecord(
        configuration=engine.configuration.model_dump(mode="json", by_alias=True),
        data_id=engine.configuration.data_id,
        passwords_digest=digest("\n".join(sorted(passwords.list_passwords(engine.secrets))), 64),
        unfinished_operations=sorted(unfinished_operations),
    )
    try:
        write_private(folder / _FILE, record.model_dump_json())
    except OSError:
        with suppress(OSError):
            (folder / _FILE).unlink()


def read(folder: Path) -> ServiceRecord | None:
    with suppress(FileNotFoundError, ValueError):
        return ServiceRecord.model_validate_json((folder / _FILE).read_bytes())
    return None
