"""A local plane for each test module."""

import logging

import pytest

from tests.helpers.local_services import running_plane

# It logs a traceback for each connection that a block refuses.
logging.getLogger("clickhouse_driver").setLevel(logging.ERROR)


@pytest.fixture(scope="module")
def plane():
    with running_plane() as running:
        yield running
