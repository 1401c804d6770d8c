"""What is installed is what is in the repository, whichever way the wheel is built."""

import subprocess
import sys
import zipfile

import pytest

from tests.support.stack import CHECKOUT, checkout_files

pytestmark = pytest.mark.slow

NOT_INSTALLED = (".ci/", "deploy/chart/", "docs/", "scripts/", "tests/")


# pip builds a path or a git URL straight from the tree.
@pytest.mark.parametrize("route", [["--wheel"], []], ids=["from the tree", "through an sdist"])
def test_a_wheel_holds_every_file_of_the_product(route, tmp_path):
    subprocess.run([sys.executable, "-m", "build", *route, "-o", tmp_path, CHECKOUT], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert packed == {
        name for name in checkout_files() if "/" in name and not name.startswith(NOT_INSTALLED)
    }
