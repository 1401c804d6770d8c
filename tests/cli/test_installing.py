"""Installs the package outside the checkout, and runs it with only the files that it ships."""

import os
import pwd
import shutil
import subprocess
import sys

import pytest

from chandlery.adapters.tools import ensure_installed
from chandlery.controller.families.postgresql.local.releases import DEFAULT_TOOLS
from tests.helpers.stack import CHECKOUT, Stack, checkout_files, clean_environment
from tests.story import journey

pytestmark = pytest.mark.slow


def install(python, source, folder):
    subprocess.run([python, "-m", "venv", folder / "venv"], check=True, umask=0o022)
    pip = [
        folder / "venv/bin/pip",
        "install",
        "--quiet",
        # Compiling takes most of an installation's time, and little of it is ever imported.
        "--no-compile",
        "--constraint",
        CHECKOUT / "requirements.txt",
    ]
    subprocess.run([*pip, source], check=True, umask=0o022)
    return [folder / "venv/bin/chandlery"]


def compile_what_is_imported(folder):
    """Precompiles modules for a user who cannot write bytecode to the venv."""
    modules = "console.wsgi, console.urls, chandlery.stack.startup, chandlery.controller.__main__"
    modules += ", celery.bin.celery"
    subprocess.run(
        [folder / "venv/bin/python", "-c", f"import {modules}"],
        cwd=folder,
        env=clean_environment(CHANDLERY_HOME=str(folder / "compiling")),
        check=True,
        umask=0o022,
    )


def test_from_a_wheel_as_an_ordinary_user_with_default_folders(folder, browser):
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, CHECKOUT], check=True)
    # This Python may lie in root's home, where no other user can run it.
    ensure_installed([DEFAULT_TOOLS])
    command = install(DEFAULT_TOOLS.program("python"), next(folder.glob("*.whl")), folder)
    compile_what_is_imported(folder)
    (user_home := folder / "user").mkdir()
    as_user = {}
    if os.geteuid() == 0:
        user = pwd.getpwnam("daemon")
        os.chown(user_home, user.pw_uid, user.pw_gid)
        as_user = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
    inherited = {
        key: value
        for key, value in clean_environment().items()
        if not key.startswith(("XDG_", "CHANDLERY_"))
    }
    environment = inherited | {"HOME": str(user_home), "PATH": "/usr/bin:/bin"}
    with Stack(
        folder, command, user_home, user_home / ".local/share/chandlery", environment, **as_user
    ) as stack:
        journey.run_main_workflow(browser, stack.start("--demo"), folder)
        browser.close_pages()
    assert list((user_home / ".cache/chandlery").glob("postgresql-*"))


def test_from_a_git_url(folder, browser):
    # A repository of the working tree, so that what is not yet committed is tested too.
    source = folder / "source"
    for name in checkout_files():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, source / name, follow_symlinks=False)
    git = ["git", "-c", "user.name=Tests", "-c", "user.email=tests@demo.example"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Snapshot"]):
        subprocess.run([*git, *arguments], cwd=source, check=True)
    command = install(sys.executable, f"git+{source.as_uri()}", folder)
    shutil.rmtree(source)
    with Stack(folder, command, folder) as stack:
        journey.run_main_workflow(browser, stack.start("--demo"), folder)
        browser.close_pages()
