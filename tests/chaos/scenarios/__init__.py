"""Every scenario injects one fault. The runner checks the invariants afterwards."""

from tests.chaos.scenarios import (
    backup_store,
    backups,
    connections,
    crashes,
    disasters,
    disks,
    families,
    kills,
    name_reuse,
    resources,
    restarts,
    sequences,
    storage,
    watches,
)

SCENARIOS = {
    **kills.SCENARIOS,
    **restarts.SCENARIOS,
    **watches.SCENARIOS,
    "recreate": name_reuse.recreate,
    "backups-unwritable": backups.unwritable,
    "backups-full": backups.full,
    **backup_store.SCENARIOS,
    "sequences": sequences.run_sequences,
    **crashes.SCENARIOS,
    **families.SCENARIOS,
    **connections.SCENARIOS,
    **disasters.SCENARIOS,
    **storage.SCENARIOS,
    "out-of-memory": resources.exceed_memory,
    **disks.SCENARIOS,
}
