"""MariaDB's blueprint on Kubernetes, where every change of settings needs a restart."""

from chandlery.contract.kinds.blueprint import Impact
from chandlery.contract.kinds.common import Risk
from chandlery.controller.families.mariadb.blueprint import BLUEPRINT as LOCAL
from chandlery.controller.families.mysql.blueprint import BACKUP_OPERATION
from chandlery.controller.families.mysql.kubernetes.blueprint import build_kubernetes_blueprint
from chandlery.controller.families.mysql.kubernetes.settings import SETTINGS_SCHEMA
from chandlery.controller.families.shared import metrics, operations
from chandlery.controller.families.shared.schemas import object_schema

_ROLLING_RESTART_IMPACT = Impact(
    risk=Risk.MEDIUM,
    interruption="Members restart one by one, the primary last. A single member is down meanwhile.",
)
_SETTINGS_SCHEMA = object_schema(
    **{key: field | {"x-restarts": True} for key, field in SETTINGS_SCHEMA["properties"].items()}
)

BLUEPRINT = build_kubernetes_blueprint(
    LOCAL,
    _SETTINGS_SCHEMA,
    # One exporter reads all members, so no rate can be told apart by pod.
    metrics=[metric for metric in LOCAL.metrics if metric != metrics.QUERIES],
    operations=[
        BACKUP_OPERATION,
        operations.resize(_ROLLING_RESTART_IMPACT),
        operations.EXPAND_STORAGE,
        operations.update_parameters(
            _SETTINGS_SCHEMA,
            "Sets the engine's own settings.",
            _ROLLING_RESTART_IMPACT.interruption,
            _ROLLING_RESTART_IMPACT,
        ),
        operations.rotate_credentials(),
        operations.restore_to_new(),
    ],
)
