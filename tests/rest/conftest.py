import pytest

from chandlery.core.rest import rate


@pytest.fixture(autouse=True)
def fresh_minute():
    """Each test's accounts have the same numbers as the last one's."""
    rate.request_counts.clear()
