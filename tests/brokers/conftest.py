import pytest

from tests.brokers.market import registered


@pytest.fixture
def market(provider, admin):
    with registered(provider, admin) as registration:
        yield registration
