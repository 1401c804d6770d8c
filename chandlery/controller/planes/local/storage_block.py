"""Stores an engine's storage block beside its configuration, where no backup copies it."""

from dataclasses import replace

from chandlery.contract.kinds.service_status import StorageAccess, StorageBlock
from chandlery.contract.names import digest
from chandlery.controller import passwords
from chandlery.controller.planes.credentials import get_password
from chandlery.controller.planes.interface import Engine
from chandlery.controller.planes.local.layout import EngineLayout

_BLOCK_FILE = "storage-block.json"


def read_block(layout: EngineLayout) -> StorageBlock | None:
    text = layout.read_config(_BLOCK_FILE)
    return StorageBlock.model_validate_json(text) if text else None


def read_access(layout: EngineLayout) -> StorageAccess | None:
    """Returns what tenants may still do, or None if the engine is not blocked."""
    block = read_block(layout)
    return block.access if block else None


def write_block(layout: EngineLayout, block: StorageBlock | None) -> None:
    layout.write_config(_BLOCK_FILE, block.model_dump_json(by_alias=True) if block else "")


def was_ever_blocked(layout: EngineLayout) -> bool:
    return (layout.config_folder / _BLOCK_FILE).exists()


def derive_download_password(engine: Engine, admin_role: str) -> str:
    """Returns the password with which downloads get into a locked engine. No tenant knows it."""
    return digest(f"download/{get_password(engine, admin_role)}", 32)


def with_password(engine: Engine, role: str, password: str) -> Engine:
    return replace(engine, secrets={**engine.secrets, passwords.secret_key(role): password})
