"""Puts the state of a local data plane's backup store into words."""

from chandlery.contract.kinds.data_plane import BackupStoreStatus
from chandlery.contract.quantities import format_bytes, format_count

NO_STORE_MESSAGE = (
    "No backup store is set, so backups are on this machine only."
    " Set one with `chandlery backup-store set`."
)


def describe_store(store: BackupStoreStatus) -> str:
    if store.address is None:
        sentences = [NO_STORE_MESSAGE]
    else:
        sentences = [store.problem or f"Backups are copied to {store.address}."]
    waiting = [format_count(store.pending_backups, "backup")] if store.pending_backups else []
    if store.pending_archive_bytes:
        waiting.append(f"{format_bytes(store.pending_archive_bytes)} of WAL")
    if waiting:
        sentences.append(f"Still to copy: {' and '.join(waiting)}.")
    if store.failing_own_stores:
        sentences.append(f"These services' own stores fail: {', '.join(store.failing_own_stores)}.")
    return " ".join(sentences)
