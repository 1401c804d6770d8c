import errno
import os

import pytest

from chandlery.cli.client.logins import ConsoleLogin, load_login, login_file, save_login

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
