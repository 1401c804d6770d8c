"""Fixtures that run the command-line client against a live console."""

import pytest
from typer.testing import CliRunner

from chandlery.cli.client.logins import PROJECT_VARIABLE, TOKEN_VARIABLE, URL_VARIABLE
from chandlery.cli.main import app
from tests.helpers.tokens import personal_token


@pytest.fixture(autouse=True)
def _isolated_login(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    for name in (URL_VARIABLE, TOKEN_VARIABLE, PROJECT_VARIABLE):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def run():
    """Returns a function that runs `chandlery` in this process."""

    def invoke(*arguments, **options):
        return CliRunner().invoke(
            app, arguments, prog_name="chandlery", catch_exceptions=False, **options
        )

    return invoke


@pytest.fixture
def live_api(transactional_db, pages, live_server, run):
    """Serves the real API from a filled mirror, with the tenant logged in and no cluster."""
    pages.url = live_server.url
    assert run("login", pages.url, input=personal_token(pages.users["tenant"])).exit_code == 0
    return pages
