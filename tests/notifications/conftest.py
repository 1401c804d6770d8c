import pytest

from tests.notifications.sample_events import SampleEvents


@pytest.fixture
def orders(pages):
    return SampleEvents(pages)
