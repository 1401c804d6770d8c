"""A local plane for each test module."""

import pytest

from tests.helpers.local_services import running_plane


@pytest.fixture(scope="module")
def plane():
    with running_plane() as running:
        yield running
