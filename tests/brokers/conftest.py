import pytest

from tests.brokers.registration import registered


@pytest.fixture
def relay(provider, admin):
    """A test broker that the provider has registered."""
    with registered(provider, admin) as registration:
        yield registration
