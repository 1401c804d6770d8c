import pytest

from tests.notifications.happenings import Happenings
from tests.support.receiver import ONLY_LOOPBACK, receiving


@pytest.fixture
def orders(pages):
    return Happenings(pages)


@pytest.fixture
def receiver(settings):
    """A webhook's other end, on loopback, which the provider has allowed."""
    settings.ALLOWED_NETWORKS = ONLY_LOOPBACK
    with receiving() as server:
        yield server
