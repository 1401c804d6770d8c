"""MariaDB's blueprint on the local data plane, derived from MySQL's."""

from chandlery.contract.kinds.blueprint import Impact, Snippet
from chandlery.contract.kinds.common import Risk
from chandlery.controller.families.mysql import blueprint as mysql
from chandlery.controller.families.mysql.snippets import DRIVER_SNIPPETS
from chandlery.controller.families.shared import operations

BACKUP_FORMAT = "mariadb-backup-v1"
JDBC_URL_TEMPLATE = "jdbc:mariadb://{}?sslMode=verify-full"

_CLI_SNIPPET = """\
mariadb -h $host -P $port --protocol=TCP -u $username -p \\
  --ssl-verify-server-cert --ssl-ca=$ca_file $database
"""
_RESTART_IMPACT = Impact(
    risk=Risk.MEDIUM,
    interruption="The server restarts, and is down for some seconds. None for CPU alone.",
)

BLUEPRINT = mysql.BLUEPRINT.model_copy(
    update={
        "family": "mariadb",
        "title": "MariaDB",
        "summary": "MySQL's community fork, with TLS and physical backups.",
        "position": 4,
        "icon": "table-properties",
        "name_prefix": "mariadb",
        "operations": [
            mysql.BACKUP_OPERATION,
            operations.resize(_RESTART_IMPACT),
            operations.EXPAND_STORAGE,
            mysql.UPDATE_PARAMETERS_OPERATION,
            operations.rotate_credentials(),
            operations.restore_to_new(),
        ],
        "snippets": [Snippet(title="mariadb", template=_CLI_SNIPPET), *DRIVER_SNIPPETS],
        "client": mysql.build_client("mariadb", "--ssl-verify-server-cert"),
    }
)
