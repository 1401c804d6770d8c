import re

import yaml
from typer.testing import CliRunner

from chandlery.cli.main import app
from tests.helpers.stack import CHECKOUT


def test_the_command_the_chart_and_the_changelog_name_the_same_version():
    result = CliRunner().invoke(app, ["--version"])
    chart = yaml.safe_load((CHECKOUT / "deploy/chart/Chart.yaml").read_text())
    newest = re.search(r"^## (\S+)", (CHECKOUT / "CHANGELOG.md").read_text(), re.MULTILINE)[1]
    assert (result.exit_code, result.stdout) == (0, f"chandlery {newest}\n")
    assert chart["appVersion"] == newest
