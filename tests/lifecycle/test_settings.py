"""The settings file, and how its variables reach the programs under supervisord."""

import json
import os
import sys

import pytest

from chandlery.adapters.supervisor import Program, ProgramStage
from chandlery.contract.errors import ChandleryError
from chandlery.stack import daemon, metrics_address, settings_file
from tests.helpers.waiting import eventually


def read(home, text):
    home.root.mkdir()
    settings_file.get_path(home).write_text(text)
    return settings_file.read(home)


def test_values_are_taken_literally(home):
    text = "# A=1\n\nB = x#y $Z \\n\r\nexport C=' it's '\nD=\nE=\"\"\n"
    assert read(home, text) == {"B": "x#y $Z \\n", "C": " it's ", "D": "", "E": ""}


@pytest.mark.parametrize("line", ["hunter2", 'A="hunter2', "CHANDLERY_HOME=/hunter2"])
def test_an_error_names_the_line_and_does_not_quote_it(home, line):
    with pytest.raises(ChandleryError, match="line 2: ") as error:
        read(home, f"A=1\n{line}")
    assert "hunter2" not in str(error.value)


def test_a_metrics_address_needs_a_host_and_a_port():
    assert metrics_address.parse({metrics_address.VARIABLE: "[::1]:9750"}) == ("::1", 9750)
    for text in ("9750", "localhost:0", "localhost:65536", "http://localhost:1"):
        with pytest.raises(ChandleryError, match="an address and a port"):
            metrics_address.parse({metrics_address.VARIABLE: text})


def test_programs_of_an_adopted_supervisord_get_the_new_variables_only(home, monkeypatch):
    output, odd = home.root / "variables.json", 'it\'s "$HOME" `x` ; 100%\nü'
    code = f"import json, os; open({str(output)!r}, 'w').write(json.dumps(dict(os.environ)))"
    command = [sys.executable, "-c", code]
    job = Program("job", command, ProgramStage.APPLICATION, inherit_environment=True, one_shot=True)
    monkeypatch.setenv("OLD", "1")
    with daemon.run_supervisord(home):
        monkeypatch.delenv("OLD")
        monkeypatch.setenv("NEW", odd)
        monkeypatch.setenv("not-a-name", "1")
        with home.locked_state() as state:
            state["supervisor.session"][1] -= 3600  # As if the clock had been set.
        assert daemon.can_adopt(home)
        assert daemon.is_running(home)
        daemon.adopt(home).start(job)
        variables = json.loads(eventually(lambda: output.exists() and output.read_text()))
        assert (variables["NEW"], "OLD" in variables) == (odd, False)
        assert variables["PATH"] == os.environ["PATH"]
        (home.runtime_folder / "adoptable").unlink()  # As 0.1.0 left it.
        assert not daemon.can_adopt(home)
    assert not (home.runtime_folder / "environment").exists()
