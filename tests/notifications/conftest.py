import pytest

from tests.notifications.happenings import Happenings


@pytest.fixture
def orders(pages):
    return Happenings(pages)
