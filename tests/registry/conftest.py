"""Fixtures that provide a MySQL server and a registry that reads it."""

import pytest

from tests.helpers.mysql_server import MysqlServer
from tests.helpers.stack import temporary_folder
from tests.registry.customers import Customers


@pytest.fixture(scope="package")
def mysql():
    with temporary_folder() as folder, MysqlServer(folder) as server:
        yield server


@pytest.fixture
def customers(mysql, tenant):
    table = Customers(mysql, tenant)
    yield table
    tenant(
        "delete",
        "tenantregistry",
        table.name,
        "-n=acme-shop",
        "--ignore-not-found",
        "--timeout=90s",
    )
