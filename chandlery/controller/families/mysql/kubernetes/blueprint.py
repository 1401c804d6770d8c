"""MySQL's blueprint on Kubernetes, and the changes that MariaDB's shares with it."""

from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.meta import Json
from chandlery.controller.families.mysql.blueprint import BLUEPRINT as LOCAL
from chandlery.controller.families.mysql.blueprint import SYSTEM_DATABASES
from chandlery.controller.families.mysql.kubernetes import jobs, settings
from chandlery.controller.families.shared.metrics import without_expansion
from chandlery.controller.families.shared.schemas import (
    BACKUP_POLICY_PROPERTIES,
    identifier_schema,
    object_schema,
    without_expose,
)
from chandlery.controller.planes.logins import ADMIN_LOGIN


def build_kubernetes_blueprint(local: Blueprint, schema: Json, **changes: object) -> Blueprint:
    """Adapts a local blueprint: reserves the operators' names, and uses `schema` for settings."""
    base = local.parameters["properties"]["database"]
    database = base | identifier_schema(
        base["title"], base["description"], SYSTEM_DATABASES, reserved_prefix="mysql_innodb"
    )
    reserved = (ADMIN_LOGIN, jobs.ROOT_USERNAME, "public", "localroot", "healthcheck")
    shared = {
        "parameters": object_schema(
            database=database, settings=schema, backup=object_schema(**BACKUP_POLICY_PROPERTIES)
        ),
        "usernames": identifier_schema(
            "Username", "", reserved, reserved_prefix="mysql", length=32
        ),
    }
    return without_expose(local).model_copy(update=shared | changes)


BLUEPRINT = build_kubernetes_blueprint(
    LOCAL,
    settings.SETTINGS_SCHEMA,
    operations=[
        operation
        for operation in LOCAL.operations
        if operation.type not in (OperationType.UPDATE_PARAMETERS, OperationType.EXPAND_STORAGE)
    ],
    metrics=[
        metric.model_copy(update={"remedy": "Close idle connections."})
        if metric.key == "connections"
        else metric
        for metric in without_expansion(LOCAL.metrics)
    ],
)
