import json

from tests.cli.client.test_main_job import Terminal
from tests.helpers.database import Database
from tests.helpers.waiting import eventually

NAMED = 'public."[red]cache"'


def test_the_command_names_unlogged_tables_before_and_after(
    stack, tenant, provider, admin, tmp_path
):
    database, cli = Database(tenant, provider), Terminal(stack, "tenant", tmp_path)
    database.sql('CREATE UNLOGGED TABLE "[red]cache" (n int)')
    backup = ("operate", database.name, "backup")
    eventually(lambda: NAMED in cli(*backup, "--dry-run") + cli.said)
    result = json.loads(cli(*backup, "--wait", "-o", "json"))["result"]
    assert (NAMED in cli.said, result["unloggedTables"]) == (True, NAMED)
    restore = ("restore-to-new", f"name={database.name}-copy", f"backup={result['backupName']}")
    assert NAMED in cli("operate", database.name, *restore, "--dry-run")
    admin.destroy(database.service)
