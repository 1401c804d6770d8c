import pytest

from tests.recovery import support


@pytest.fixture
def new():
    with support.open_successor() as successor:
        yield successor
