import pytest

from tests.helpers.local_services import running_plane


@pytest.fixture(scope="module")
def plane():
    with running_plane() as running:
        yield running
