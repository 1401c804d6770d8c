"""A running MariaDB or MySQL service, emptied for each test."""

import pytest

from chandlery.adapters.tools import find_system_program
from tests.helpers.stack import temporary_folder
from tests.mysql.servers import Machine


@pytest.fixture(scope="module", params=["mariadb", "mysql"])
def machine(request):
    if request.param == "mariadb" and not find_system_program("mariadb-backup"):
        pytest.skip("This system has no mariadb-backup. scripts/test installs it on Debian.")
    with temporary_folder() as folder:
        yield Machine(folder, request.param)


@pytest.fixture(scope="module")
def running(machine):
    with machine.service(users=["etl"], max_connections="10") as service:
        yield service


@pytest.fixture
def source(running):
    running.empty()
    return running
