"""Downloads from a real PostgreSQL through the running stack, by the CLI, HTTP and a browser."""

from contextlib import closing

import pytest
import urllib3
from playwright.sync_api import expect

from tests.cli.client.test_end_to_end import Terminal
from tests.helpers import manifests, postgres
from tests.helpers.tokens import demo_token
from tests.helpers.waiting import eventually

_SESSIONS = "FROM pg_stat_activity WHERE application_name = 'pg_dump'"
# About 20 MB that do not compress, which is more than the sockets on the way can hold.
_BIG_TABLE = "CREATE TABLE big AS SELECT gen_random_uuid() FROM generate_series(1, 1000000)"


@pytest.fixture
def database(create_service, tenant):
    service = create_service()
    tenant.create(manifests.binding(service, name=(name := service["metadata"]["name"])))
    tenant.until_phase(service, "Ready")
    return name, tenant.secret(name)


def test_a_dump_arrives_whole_or_visibly_broken(stack, database, tmp_path):
    (name, credential), chandlery = database, Terminal(stack, "tenant", tmp_path)
    postgres.psql(credential, "CREATE TABLE notes AS SELECT '🙂' AS note")
    eventually(lambda: "Ready" in chandlery("describe", name, "-p", "acme-shop"))
    chandlery("download", name, "-p", "acme-shop", "--file", "copy.dump")
    postgres.psql(credential, "DROP TABLE notes")
    restore = ["pg_restore", "--no-owner", "--no-privileges", f"--dbname={credential['uri']}"]
    assert postgres.run(credential, [*restore, tmp_path / "copy.dump"]).returncode == 0
    assert postgres.psql(credential, "SELECT note FROM notes") == "🙂"

    postgres.psql(credential, _BIG_TABLE)
    headers = {"Authorization": f"Bearer {demo_token(stack, 'tenant')}"}
    url = f"{stack.url}/api/v1/projects/acme-shop/services/{name}/download"

    def start():
        options = {"preload_content": False, "retries": False, "timeout": 60}
        response = urllib3.request("POST", url, headers=headers, **options)
        assert response.status == 200, response.data
        return response

    with closing(eventually(start)):
        chandlery("download", name, "-p", "acme-shop", exits=9)
        assert "TooManyDownloads" in chandlery.stderr
    eventually(lambda: not postgres.psql(credential, f"SELECT pid {_SESSIONS}"))
    with closing(eventually(start)) as response:
        assert postgres.psql(credential, f"SELECT pg_terminate_backend(pid) {_SESSIONS}") == "t"
        with pytest.raises(urllib3.exceptions.ProtocolError):
            response.read()
    ends = "SELECT action FROM audit_event WHERE name = ? AND action LIKE 'service.download.%'"
    outcomes = [action.rpartition(".")[2] for (action,) in stack.query(ends, name)]
    assert sorted(outcomes) == ["completed", "interrupted", "interrupted"]


@pytest.mark.long
def test_a_browser_without_javascript_saves_a_whole_dump_and_fails_a_broken_one(
    stack, database, browser
):
    (name, credential), page = database, browser.sign_in(stack, "tenant", java_script_enabled=False)
    button = page.get_by_role("button", name="Download data")
    eventually(lambda: page.goto(f"/p/acme-shop/services/{name}/backups/") and button.count())
    with page.expect_download() as started:
        button.click()
    assert started.value.path().read_bytes().startswith(b"PGDMP")
    expect(button).to_be_visible()

    postgres.psql(credential, _BIG_TABLE)
    postgres.psql(credential, "INSERT INTO big SELECT big.* FROM big, generate_series(1, 3)")
    with page.expect_download() as started:
        button.click()
    assert postgres.psql(credential, f"SELECT pg_terminate_backend(pid) {_SESSIONS}") == "t"
    assert started.value.failure()
