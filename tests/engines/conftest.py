import pytest

from tests.support.local_services import running_plane


@pytest.fixture(scope="module")
def plane():
    with running_plane() as running:
        yield running
