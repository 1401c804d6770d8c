"""Where MySQL and MariaDB on Kubernetes differ from the local plane's."""

from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.meta import Json
from chandlery.controller.families.mysql.blueprint import BLUEPRINT as LOCAL
from chandlery.controller.families.mysql.blueprint import (
    SYSTEM_DATABASES,
)
from chandlery.controller.families.mysql.kubernetes import jobs, settings
from chandlery.controller.families.shared.schemas import (
    BACKUP_POLICY_PROPERTIES,
    identifier_schema,
    object_schema,
)
from chandlery.controller.planes.logins import ADMIN_LOGIN


def build_kubernetes_blueprint(local: Blueprint, schema: Json, **changes: object) -> Blueprint:
    """Without the names that the operators use. `schema` is that of its settings."""
    own = local.parameters["properties"]["database"]
    database = own | identifier_schema(
        own["title"], own["description"], SYSTEM_DATABASES, reserved_prefix="mysql_innodb"
    )
    taken = (ADMIN_LOGIN, jobs.ROOT_USERNAME, "public", "localroot", "healthcheck")
    shared = {
        "parameters": object_schema(
            database=database, settings=schema, backup=object_schema(**BACKUP_POLICY_PROPERTIES)
        ),
        "usernames": identifier_schema("Username", "", taken, reserved_prefix="mysql", length=32),
    }
    return local.model_copy(update=shared | changes)


BLUEPRINT = build_kubernetes_blueprint(
    LOCAL,
    settings.SETTINGS_SCHEMA,
    operations=[
        operation
        for operation in LOCAL.operations
        if operation.type != OperationType.UPDATE_PARAMETERS
    ],
    metrics=[
        metric.model_copy(update={"remedy": "Close idle ones."})
        if metric.key == "connections"
        else metric
        for metric in LOCAL.metrics
    ],
)
