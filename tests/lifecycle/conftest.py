"""A home that no stack has run in, and the command line on it."""

import os

import pytest
from typer.testing import CliRunner

from chandlery.adapters.home import Home
from chandlery.cli.main import app
from tests.helpers import systemctl
from tests.helpers.stack import temporary_folder


@pytest.fixture
def folder():
    with temporary_folder() as temporary:
        yield temporary


@pytest.fixture
def home(folder, monkeypatch):
    for name in [name for name in os.environ if name.startswith("CHANDLERY_")]:
        monkeypatch.delenv(name)
    monkeypatch.delenv("KUBECONFIG", raising=False)
    root = folder / "ä home"
    variables = {"CHANDLERY_HOME": str(root), "CHANDLERY_TOOLS": str(folder / "tools")}
    for name, value in (variables | systemctl.install(folder)).items():
        monkeypatch.setenv(name, value)
    return Home(root)


@pytest.fixture
def chandlery(home):
    def run(*arguments, status=0):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run
