"""The latest release, taken from this repository's history."""

import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from tests.helpers.stack import CHECKOUT, clean_environment

RELEASE = "a943679"


def _git(*arguments):
    return subprocess.check_output(["git", *arguments], cwd=CHECKOUT)


def require_history():
    if _git("rev-parse", "--is-shallow-repository").strip() == b"true":
        pytest.skip(f"A shallow clone lacks the release {RELEASE}. Run: git fetch --unshallow")


def files_in(folder):
    """Lists the files that the release has under a folder."""
    require_history()
    return _git("ls-tree", "-r", "--name-only", RELEASE, folder).decode().splitlines()


def read(path):
    require_history()
    return _git("show", f"{RELEASE}:{path}").decode()


def examples(path, language):
    """Lists the code blocks of one of the release's docs pages."""
    return re.findall(rf"^```{language}\n(.*?)^```$", read(path), re.MULTILINE | re.DOTALL)


@contextmanager
def installed(folder):
    """Checks the release out, installs it with its own pins, and removes all of it afterwards."""
    require_history()
    folder.mkdir()
    try:
        subprocess.run(["tar", "-xC", folder], input=_git("archive", RELEASE), check=True)
        # Compiling every package would take longer than compiling what is imported.
        environment = clean_environment(PIP_COMPILE="false")
        subprocess.run([folder / "scripts/venv"], env=environment, check=True)
        yield folder
    finally:
        shutil.rmtree(folder)
