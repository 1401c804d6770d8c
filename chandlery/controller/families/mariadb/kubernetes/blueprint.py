from chandlery.contract.kinds.blueprint import Impact
from chandlery.contract.kinds.common import Risk
from chandlery.controller.families.mariadb.blueprint import BLUEPRINT as LOCAL
from chandlery.controller.families.mysql.kubernetes.common import on_kubernetes
from chandlery.controller.families.mysql.kubernetes.settings import SETTINGS
from chandlery.controller.families.shared import metrics, operations
from chandlery.controller.families.shared.schemas import group

_ROLLS = Impact(
    risk=Risk.MEDIUM,
    interruption="Members restart one by one, the primary last. A lone one is down meanwhile.",
)
_SETTINGS = group(
    **{key: each | {"x-restarts": True} for key, each in SETTINGS["properties"].items()}
)

BLUEPRINT = on_kubernetes(
    LOCAL,
    _SETTINGS,
    # One exporter reads all members, so no rate can be told apart by pod.
    metrics=[each for each in LOCAL.metrics if each != metrics.QUERIES],
    operations=[
        LOCAL.operations[0],
        operations.resize(_ROLLS),
        operations.EXPAND_STORAGE,
        operations.update_parameters(
            _SETTINGS, "Sets the engine's own settings.", _ROLLS.interruption, _ROLLS
        ),
        operations.rotate_credentials(),
        operations.restore_to_new(),
    ],
)
