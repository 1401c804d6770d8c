"""`chandlery download` leaves a whole file or none, and replaces none unasked."""

import signal
import stat
import subprocess
from pathlib import Path

import pytest

from chandlery.cli.client.errors import ExitCode
from chandlery.cli.client.logins import PROJECT_VARIABLE, TOKEN_VARIABLE, URL_VARIABLE
from tests.helpers.receiver import _Handler, run_receiver
from tests.helpers.stack import CHECKOUT, FROM_CHECKOUT
from tests.helpers.waiting import eventually

_HEAD = b'HTTP/1.1 200 OK\r\nContent-Disposition: attachment; filename="orders-1.dump"\r\n'
_START = _HEAD + b"Transfer-Encoding: chunked\r\n\r\n4\r\nrows\r\n"
_WHOLE = _START + b"0\r\n\r\n"
_SERVICE = b'HTTP/1.0 200 OK\r\n\r\n{"name": "orders", "uid": "1", "phase": "Ready"}'


@pytest.fixture
def server(monkeypatch, tmp_path):
    """A console that answers a download with `server.body`. The current folder is empty."""
    monkeypatch.setattr(_Handler, "do_GET", lambda self: self.wfile.write(_SERVICE), raising=False)
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    with run_receiver() as running:
        running.body, running.answer = _WHOLE, lambda handler: handler.wfile.write(running.body)
        monkeypatch.setenv(URL_VARIABLE, running.url)
        monkeypatch.setenv(TOKEN_VARIABLE, "chy_0")
        monkeypatch.setenv(PROJECT_VARIABLE, "acme-shop")
        yield running


def read_folder():
    return {file.name: file.read_bytes() for file in Path().iterdir()}


def test_the_file_gets_the_suggested_name_and_only_its_owner_can_read_it(server, run):
    assert run("download", "orders").exit_code == 0
    assert read_folder() == {"orders-1.dump": b"rows"}
    assert stat.S_IMODE(Path("orders-1.dump").stat().st_mode) == 0o600
    assert run("download", "orders", "--file", "-").stdout_bytes == b"rows"


def test_a_suggested_name_is_never_a_path(server, run):
    server.body = _WHOLE.replace(b"orders-1", b"../orders-1")
    assert run("download", "orders").exit_code == 0
    assert read_folder() == {"orders.dump": b"rows"}


def test_a_file_is_replaced_only_with_force_and_only_by_a_whole_dump(server, run):
    Path("copy").write_bytes(b"mine")
    assert run("download", "orders", "-f", "copy").exit_code == ExitCode.USAGE
    assert server.calls == []
    server.body = _START
    result = run("download", "orders", "-f", "copy", "--force")
    assert (result.exit_code, read_folder()) == (ExitCode.FAILED, {"copy": b"mine"})
    assert "cut short" in result.stderr
    server.body = _WHOLE
    assert run("download", "orders", "-f", "copy", "--force").exit_code == 0
    assert read_folder() == {"copy": b"rows"}


def test_a_file_that_appears_meanwhile_is_kept(server, run):
    server.answer = lambda handler: (Path("copy").write_bytes(b"mine"), handler.wfile.write(_WHOLE))
    assert run("download", "orders", "-f", "copy").exit_code == ExitCode.USAGE
    assert read_folder() == {"copy": b"mine"}


@pytest.mark.parametrize("body", [_HEAD + b"\r\nrows", b"HTTP/1.1 502 Bad Gateway\r\n\r\n"])
def test_a_response_that_may_not_be_a_whole_dump_is_not_saved(server, run, body):
    server.body = body
    assert run("download", "orders").exit_code == ExitCode.UNAVAILABLE
    assert (read_folder(), len(server.calls)) == ({}, 1)


def test_a_missing_folder_is_named_before_anything_is_asked(server, run):
    result = run("download", "orders", "-f", "nowhere/copy")
    assert (result.exit_code, server.calls) == (ExitCode.USAGE, [])
    assert "no folder nowhere" in result.stderr


def test_a_terminated_download_leaves_no_file(server, monkeypatch):
    server.answer = lambda handler: (handler.wfile.write(_START), server.released.wait())
    monkeypatch.setenv("PYTHONPATH", str(CHECKOUT))
    with subprocess.Popen([*FROM_CHECKOUT, "download", "orders"]) as process:
        eventually(read_folder)
        process.send_signal(signal.SIGTERM)
    assert (process.returncode, read_folder()) == (128 + signal.SIGTERM, {})
