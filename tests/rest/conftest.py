import pytest

from chandlery.core.rest import throttling


@pytest.fixture(autouse=True)
def fresh_minute():
    """Each test's accounts have the same numbers as the last one's."""
    throttling.request_counts.clear()
