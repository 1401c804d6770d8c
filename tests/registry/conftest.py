import pytest

from tests.helpers.mysql_server import MysqlServer
from tests.helpers.stack import open_folder
from tests.registry.customers import Customers


@pytest.fixture(scope="package")
def mysql():
    with open_folder() as folder, MysqlServer(folder) as server:
        yield server


@pytest.fixture
def customers(mysql, tenant):
    made = Customers(mysql, tenant)
    yield made
    tenant(
        "delete", "tenantregistry", made.name, "-n=acme-shop", "--ignore-not-found", "--timeout=90s"
    )
