"""`chandlery systemd install` and `uninstall`, against a stand-in for `systemctl`."""

import os
import shlex
import shutil
import subprocess
import sys

import pytest

from chandlery.stack import settings_file
from chandlery.stack.systemd import systemctl, units
from tests.helpers.systemctl import list_calls

UNITS = ["chandlery-engines.service", "chandlery.service"]
needs_systemd = pytest.mark.skipif(
    not shutil.which("systemd-analyze"), reason="systemd-analyze is not installed"
)


@pytest.fixture(params=["system", "user"])
def scope(request, monkeypatch):
    for module in (units, systemctl):
        monkeypatch.setattr(module, "is_system", lambda: request.param == "system")
    return request.param


def verify(folder, scope, **environment):
    command = ["systemd-analyze", f"--{scope}", "verify", *(folder / "out" / u for u in UNITS)]
    environment |= {"PATH": os.environ["PATH"], "XDG_RUNTIME_DIR": str(folder), "HOME": str(folder)}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


@needs_systemd
def test_systemd_accepts_the_units_and_reads_every_value_as_given(
    chandlery, home, folder, scope, monkeypatch
):
    odd = "a \"b\" 'c' 100%h \\n ; é"
    monkeypatch.setenv("PATH", path := f"{os.environ['PATH']}:/{odd} $HOME")
    monkeypatch.chdir(folder)
    chandlery("systemd", "install", "--demo", "--output-dir", "out", "--kubeconfig", odd)
    assert list_calls(folder) == []
    result = verify(folder, scope)
    assert (result.returncode, "chandlery" in result.stderr) == (0, False), result.stderr

    dump = verify(folder, scope, SYSTEMD_LOG_LEVEL="debug").stdout
    lines = [line.strip() for line in dump.splitlines()]
    assert f"Environment: PATH={path}" in lines
    assert f"Environment: CHANDLERY_HOME={home.root}" in lines
    assert (f"RequiresMountsFor: {home.root} " in dump) == (scope == "system")
    commands = [shlex.split(line)[2:] for line in lines if line.startswith("Command Line:")]
    program = [sys.executable, "-P", "-m", "chandlery.cli"]
    assert [*program, "up", "--demo", f"--kubeconfig={folder / odd}"] in commands


def test_printing_changes_nothing_and_keeps_dollars_from_expansion(chandlery, home, folder):
    output = chandlery("systemd", "install", "--print", "--port", "81", "--kubeconfig=/${A}\nb")
    assert ' up --port=81 "--kubeconfig=/$${A}\\x0ab"\n' in output
    assert (home.root.exists(), list((folder / "units").iterdir())) == (False, [])


def test_the_options_for_other_machines_reach_the_unit(chandlery, folder, monkeypatch):
    monkeypatch.chdir(folder)
    options = ["--public-host", "db.example", "--https-port", "0", "--tls-key", "key"]
    output = chandlery("systemd", "install", "--print", *options)
    assert f" up --public-host=db.example --https-port=0 --tls-key={folder}/key\n" in output


def test_installing_enables_and_starts_and_uninstalling_keeps_the_data(
    chandlery, home, folder, scope, monkeypatch
):
    monkeypatch.setenv("CHANDLERY_EMAIL_FROM", sender := '"Ops #1" <$ops@example.com>')
    monkeypatch.setenv("CHANDLERY_TOKEN", "the-client's")
    chandlery("systemd", "install")
    assert sorted(os.listdir(folder / "units")) == UNITS  # noqa: PTH208
    call = "--user " * (scope == "user")
    calls = list_calls(folder)
    assert f"{call}enable {' '.join(UNITS)}" in calls
    assert calls[-1] == f"{call}restart chandlery.service"
    assert any("enable-linger" in line for line in calls) == (scope == "user")
    assert settings_file.read(home) == {
        "CHANDLERY_EMAIL_FROM": sender,
        "CHANDLERY_METRICS_ADDRESS": "127.0.0.1:9750",
    }
    assert settings_file.get_path(home).stat().st_mode & 0o777 == 0o600

    settings_file.get_path(home).write_text("CHANDLERY_API_RATE=5")
    assert "Not taken from your environment" in chandlery("systemd", "install", "--port=81")
    assert "--port=81" in (folder / "units/chandlery.service").read_text()
    assert not any("engines" in line and "restart" in line for line in list_calls(folder))

    chandlery("systemd", "uninstall")
    assert list_calls(folder)[-2] == f"{call}disable --now {' '.join(UNITS)}"
    assert list((folder / "units").iterdir()) == []
    assert settings_file.read(home) == {"CHANDLERY_API_RATE": "5"}
    assert "has no units" in chandlery("systemd", "uninstall", status=1)


def test_a_unit_of_someone_else_is_not_replaced(chandlery, folder):
    (theirs := folder / "units/chandlery.service").write_text("[Service]\n")
    assert "Choose another --name" in chandlery("systemd", "install", status=1)
    assert (list(theirs.parent.iterdir()), theirs.read_text()) == ([theirs], "[Service]\n")


@pytest.mark.parametrize(
    ("arguments", "status", "error"),
    [
        (["--prot=1"], 2, "No such option"),
        (["--port=0"], 2, "Invalid value"),
        (["--name=../x"], 1, "cannot name the units"),
    ],
)
def test_bad_options_write_nothing(chandlery, folder, arguments, status, error):
    assert error in chandlery("systemd", "install", *arguments, status=status)
    assert list((folder / "units").iterdir()) == []


def test_without_systemd_nothing_is_written(chandlery, home, folder):
    (folder / "bin/systemctl").write_text("#!/bin/sh\necho Not booted with it. >&2; exit 1\n")
    assert "Not booted with it. To write the units" in chandlery("systemd", "install", status=1)
    assert (home.root.exists(), list((folder / "units").iterdir())) == (False, [])
