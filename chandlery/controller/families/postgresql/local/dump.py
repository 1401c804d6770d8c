"""Dumps the service's database with pg_dump, as its owner."""

from dataclasses import dataclass

from chandlery.adapters.dump_transfer import DumpChunks
from chandlery.contract.kinds.service_status import DumpFormat
from chandlery.controller.families.postgresql.blueprint import OWNER
from chandlery.controller.families.postgresql.local import storage
from chandlery.controller.families.postgresql.local.layout import PostgresqlLayout
from chandlery.controller.planes.credentials import get_password
from chandlery.controller.planes.interface import Engine
from chandlery.controller.planes.local import storage_block
from chandlery.controller.planes.local.dump_process import stream_output
from chandlery.controller.planes.local.layout import HOST
from chandlery.controller.planes.local.plane import LocalPlane


@dataclass
class PostgresqlDumps:
    """Implements `Dumps`."""

    plane: LocalPlane
    dump_format = DumpFormat(
        title="a pg_dump archive",
        extension="dump",
        load_command="pg_restore --no-owner --no-privileges --dbname=DATABASE FILE",
    )

    def stream_dump(self, engine: Engine) -> DumpChunks:
        layout = PostgresqlLayout(self.plane, engine)
        owner = engine.configuration.parameters["owner"]
        login, password = owner, get_password(engine, OWNER)
        if storage_block.read_block(layout):
            login, password = storage.ensure_download_login(layout)
        variables = {
            "PGHOST": HOST,
            "PGPORT": str(layout.endpoint_port),
            # As an argument, a name with `=` in it would be read as a connection string.
            "PGDATABASE": layout.database,
            "PGUSER": login,
            "PGPASSWORD": password,
            "PGSSLMODE": "verify-full",
            "PGSSLROOTCERT": str(layout.config_folder / "ca.crt"),
            "PGGSSENCMODE": "disable",
            "PGCONNECT_TIMEOUT": "10",
            # A session that waits for a lock would otherwise outlive pg_dump.
            "PGOPTIONS": "-c client_connection_check_interval=1s",
        }
        options = ["--format=custom", "--no-password", "--lock-wait-timeout=50s", f"--role={owner}"]
        return stream_output(layout, [layout.tools.program("pg_dump"), *options], variables)
