"""`chandlery recover` reads the recovery key from a file as people save one."""

import pytest
from typer.testing import CliRunner

from chandlery.adapters.recovery_key import RecoveryKey
from chandlery.cli.main import app
from chandlery.stack.recovery import recover

KEY = RecoveryKey.generate()


@pytest.fixture
def list_copies(tmp_path, monkeypatch):
    """Runs the command with a key file, and returns its result and the keys that it used."""
    used = []
    monkeypatch.setattr(recover, "list_copies", lambda store: used.append(store.key) or [])

    def run(content):
        (file := tmp_path / "key.txt").write_bytes(content)
        store = ["--endpoint", "http://127.0.0.1:9", "--bucket", "backups"]
        environment = {"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "secret"}
        arguments = ["recover", *store, "--key-file", str(file), "--list"]
        return CliRunner().invoke(app, arguments, env=environment), used

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_key_with_a_comment_and_windows_line_endings_is_read(list_copies, encoding):
    result, used = list_copies(f"# Clé de secours\r\n{KEY.text}\r\n".encode(encoding))
    assert (result.exit_code, used) == (0, [KEY])


def test_a_file_in_another_encoding_is_refused_with_that_cause(list_copies):
    result, used = list_copies(KEY.text.encode("utf-16"))
    assert (result.exit_code, used) == (1, [])
    assert "key.txt is not UTF-8 text" in str(result.exception)
