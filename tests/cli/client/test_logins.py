import errno
import os
import re
from dataclasses import replace

import pytest

from chandlery.adapters import pki
from chandlery.cli.client.logins import (
    ConsoleLogin,
    load_login,
    login_file,
    read_ca_file,
    save_login,
)

OLD = ConsoleLogin("https://old.example", "chy_old")
NEW = ConsoleLogin("https://new.example", "chy_new")


def test_a_failed_write_keeps_the_stored_login_and_leaves_no_other_file(monkeypatch):
    def fill_disk(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    save_login(OLD)
    monkeypatch.setattr(os, "fsync", fill_disk)
    with pytest.raises(OSError, match="No space"):
        save_login(NEW)
    assert load_login() == OLD
    assert list(login_file().parent.iterdir()) == [login_file()]


def test_saving_makes_a_login_private_again():
    save_login(OLD)
    login_file().chmod(0o644)
    save_login(OLD)
    assert login_file().stat().st_mode & 0o777 == 0o600


def test_only_the_certificates_of_a_ca_file_are_stored(tmp_path):
    authority, file = pki.create_ca("Example"), tmp_path / "ca.pem"
    file.write_text(f"Zürich\n{authority.key}{authority.certificate}", "utf-8")
    save_login(replace(NEW, ca=read_ca_file(file)))
    assert load_login().ca == authority.certificate


@pytest.mark.parametrize("content", [None, "", "<html>"])
def test_a_ca_file_that_is_missing_or_is_no_certificate_is_refused(run, tmp_path, content):
    file = tmp_path / "ca.pem"
    if content is not None:
        file.write_text(content)
    result = run("login", NEW.url, "--ca-file", str(file), input=NEW.token)
    assert result.exit_code == 2
    assert re.search(r"Cannot\sread|not\sa\sCA\scertificate", " ".join(result.stderr.split()))
    assert load_login() is None
