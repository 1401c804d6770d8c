"""What is installed is what is in the repository, whichever way the wheel is built."""

import subprocess
import sys
import zipfile

import pytest

from tests.helpers.stack import CHECKOUT, checkout_files

pytestmark = pytest.mark.slow

PACKAGES = {"approvals", "catalog", "chandlery", "console", "services"}
DATA_FOLDERS = ("deploy/", "static/", "templates/")
NOT_INSTALLED = (".ci/", ".github/", "deploy/chart/", "docs/", "scripts/", "tests/")


# pip builds a path or a git URL straight from the tree.
@pytest.mark.parametrize("route", [["--wheel"], []], ids=["from the tree", "through an sdist"])
def test_a_wheel_has_five_packages_that_hold_every_file_of_the_product(route, tmp_path):
    subprocess.run([sys.executable, "-m", "build", *route, "-o", tmp_path, CHECKOUT], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert {name.partition("/")[0] for name in packed} == PACKAGES
    assert packed == {
        f"chandlery/{name}" if name.startswith(DATA_FOLDERS) else name
        for name in checkout_files()
        if "/" in name and not name.startswith(NOT_INSTALLED)
    }
