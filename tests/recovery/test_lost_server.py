"""Destroys an installation while clients write, and recovers it from MinIO in a new home."""

import pytest

from tests.chaos.scenarios.disasters import MAX_LOSS_SECONDS, lose_server
from tests.chaos.tiers import TIERS
from tests.recovery.support import list_available

pytestmark = pytest.mark.slow


def test_postgresql_and_valkey_come_back():
    # Long enough for one segment to be archived, so that rows after the backup must come back.
    losses, seconds = lose_server(["Dev", "valkey"], writing_seconds=40)
    print(f"Lost {losses}; recovered in {seconds:.0f} s.")
    assert losses["Dev"] < 40


@pytest.mark.long
def test_every_family_comes_back():
    losses, seconds = lose_server(list_available(*TIERS), writing_seconds=MAX_LOSS_SECONDS + 25)
    print(f"Lost {losses}; recovered in {seconds:.0f} s.")
    assert max(losses.values()) <= MAX_LOSS_SECONDS
