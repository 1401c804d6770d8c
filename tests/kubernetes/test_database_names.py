"""A retained engine's database is read from the objects that it left in the cluster."""

from types import SimpleNamespace

import pytest

from chandlery.controller.families.clickhouse.kubernetes import jobs
from chandlery.controller.families.mysql.kubernetes import accounts
from chandlery.controller.planes.interface import DriverError


@pytest.mark.parametrize("module", [jobs, accounts], ids=["clickhouse", "mysql"])
def test_missing_objects_are_reported_as_a_driver_error(module):
    with pytest.raises(DriverError, match="missing"):
        module.read_database_name(SimpleNamespace(all=lambda kind: []))
