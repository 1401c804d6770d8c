"""One engine's backups, as they lie in its store."""

from collections.abc import Sequence

from chandlery.contract.meta import Json
from chandlery.controller.planes.interface import DriverError
from chandlery.controller.planes.kubernetes.site import Receipt
from chandlery.controller.planes.kubernetes.stores import Kept
from chandlery.controller.planes.kubernetes.workload import Taken


def _key(kept: Kept, name: str) -> str:
    return f"{kept.store.backup_folder(name)}.json"


def receipt(kept: Kept, name: str) -> Receipt | None:
    text = kept.bucket.read(_key(kept, name))
    try:
        return Receipt.model_validate_json(text) if text else None
    except ValueError as error:
        raise DriverError(f"The record of {name} in the backup store is damaged.") from error


def size_of(kept: Kept, folders: Sequence[str]) -> int:
    return sum(each.size for folder in folders for each in kept.bucket.list_objects(folder))


def record(kept: Kept, name: str, taken: Taken, parameters: Json) -> Receipt:
    folders = list(taken.folders or [kept.store.backup_folder(name)])
    if not (size := size_of(kept, folders)):
        raise DriverError("It ended well, but left nothing in the backup store.")
    written = Receipt(
        name=name,
        id=taken.id or name,
        folders=folders,
        facts=dict(taken.facts),
        size_bytes=size,
        parameters=parameters,
    )
    kept.bucket.write(_key(kept, name), written.model_dump_json().encode())
    return written


def whole(kept: Kept | None, name: str) -> Receipt:
    found = receipt(kept, name) if kept else None
    if kept is None or found is None:
        raise DriverError(f"{name} is missing from the backup store.")
    if size_of(kept, found.folders) != found.size_bytes:
        raise DriverError(f"{name} is damaged: its files are not the size that they were.")
    return found


def discard(kept: Kept, name: str) -> None:
    """The receipt goes last, since it says where the rest is."""
    found = receipt(kept, name)
    for folder in found.folders if found else [kept.store.backup_folder(name)]:
        # A tenant may be able to write receipts.
        if folder.startswith(f"{kept.store.root}/"):
            kept.bucket.remove(each.key for each in kept.bucket.list_objects(folder))
    kept.bucket.remove([_key(kept, name)])
