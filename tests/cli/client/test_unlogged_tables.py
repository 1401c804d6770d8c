import json

import pytest

from tests.cli.client.test_end_to_end import Terminal
from tests.helpers.database import Database
from tests.helpers.waiting import eventually

QUALIFIED_NAME = 'public."[red]cache"'


@pytest.mark.long
def test_the_command_names_unlogged_tables_before_and_after(
    stack, tenant, provider, admin, tmp_path
):
    database, cli = Database(tenant, provider), Terminal(stack, "tenant", tmp_path)
    database.sql('CREATE UNLOGGED TABLE "[red]cache" (n int)')
    backup = ("operate", database.name, "backup")
    eventually(lambda: QUALIFIED_NAME in cli(*backup, "--dry-run") + cli.stderr)
    result = json.loads(cli(*backup, "--wait", "-o", "json"))["result"]
    assert (QUALIFIED_NAME in cli.stderr, result["unloggedTables"]) == (True, QUALIFIED_NAME)
    restore = ("restore-to-new", f"name={database.name}-copy", f"backup={result['backupName']}")
    assert QUALIFIED_NAME in cli("operate", database.name, *restore, "--dry-run")
    admin.destroy(database.service)
