"""Each makes one fault in a world. The judge comes afterwards."""

from tests.chaos.scenarios import (
    backups,
    connections,
    crashes,
    families,
    kills,
    namesakes,
    sequences,
    watches,
)

SCENARIOS = {
    **kills.SCENARIOS,
    **watches.SCENARIOS,
    "recreate": namesakes.recreate,
    "backups-unwritable": backups.unwritable,
    "backups-full": backups.full,
    "sequences": sequences.play,
    **crashes.SCENARIOS,
    **families.SCENARIOS,
    **connections.SCENARIOS,
}
