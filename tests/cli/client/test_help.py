import json
import subprocess
import sys

from tests.helpers.stack import CHECKOUT, clean_environment

_COLLECT_HELP = """
import json, sys
from typer.main import get_command
from typer.testing import CliRunner
from chandlery.cli.main import app

def paths(command, above):
    yield above
    for name, inner in getattr(command, "commands", {}).items():
        yield from paths(inner, [*above, name])

answers = {" ".join(path): CliRunner().invoke(app, [*path, "--help"]).stdout
           for path in paths(get_command(app), [])}
print(json.dumps([answers, list(sys.modules)]))
"""


def test_help_loads_neither_django_nor_the_kubernetes_client():
    command = [sys.executable, "-c", _COLLECT_HELP]
    help_texts, loaded = json.loads(
        subprocess.check_output(command, cwd=CHECKOUT, env=clean_environment())
    )
    assert {"create", "approvals reject", "catalog check", "manage"} <= help_texts.keys()
    assert [name for name, text in help_texts.items() if "Usage:" not in text] == []
    assert {"django", "kubernetes"} & set(loaded) == set()
