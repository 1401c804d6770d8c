"""Reconstructs an engine's version, member count and names from the running engine."""

from dataclasses import replace

import psycopg

from chandlery.controller.families.postgresql.blueprint import MANAGED_ROLE_COMMENT, READONLY
from chandlery.controller.families.postgresql.credentials import tenant_logins
from chandlery.controller.families.postgresql.local.connection import connect
from chandlery.controller.families.postgresql.local.layout import PostgresqlLayout
from chandlery.controller.planes.interface import InspectionResult

_NAMES_SQL = """SELECT datname, pg_get_userbyid(datdba), EXISTS (
        SELECT FROM pg_roles WHERE rolname = %(readonly)s AND rolcanlogin
    ) FROM pg_database WHERE shobj_description(datdba, 'pg_authid') = %(mark)s ORDER BY oid LIMIT 1
"""


def inspect(layout: PostgresqlLayout) -> InspectionResult | None:
    engine, members = layout.engine, layout.existing_members()
    config = engine.configuration
    try:
        major = (layout.data_folder(members[0]) / "PG_VERSION").read_text("utf-8").strip()
        config = config.model_copy(update={"engine_version": major, "instances": len(members)})
        with connect(replace(layout, engine=replace(engine, configuration=config))) as connection:
            [row] = connection.execute(
                _NAMES_SQL, {"readonly": READONLY, "mark": MANAGED_ROLE_COMMENT}
            )
    except psycopg.OperationalError:
        return None
    names = dict(zip(("database", "owner", "readonlyRole"), row, strict=True))
    config.parameters = config.parameters | names
    return InspectionResult(config, tenant_logins(replace(engine, configuration=config)))
