"""What a blocked service shows and allows."""

from datetime import timedelta

import pytest

from chandlery.contract.kinds.service_status import StorageBlock
from chandlery.contract.meta import utc_now
from chandlery.contract.quantities import GIB
from chandlery.contract.rules.dumps import dump_problem
from chandlery.contract.rules.storage_blocks import describe_block
from tests.contract.test_preconditions import evaluate
from tests.health.test_states import PAGE, observe, state
from tests.helpers import catalog, fleet


def blocked(access="ReadOnly", cause="StorageExceeded", **more):
    service = fleet.service()
    block = service.status.storage_block = StorageBlock(
        cause=cause,
        access=access,
        since=utc_now(),
        used_bytes=21 * GIB,
        baseline_bytes=21 * GIB,
        cleanup_steps=["Run `DROP <table>`."],
        **more,
    )
    service.set_condition("StorageBlocked", True, cause, describe_block(block, 20 * GIB))
    return observe(service)


@pytest.mark.parametrize("access", ["ReadOnly", "Locked", "Cleanup"])
def test_a_blocked_service_is_degraded_and_still_takes_operations(access):
    service = blocked(access)
    assert state(service) == ("Degraded", "StorageExceeded")
    for request in (("ExpandStorage", {"size": "90Gi"}), ("Backup", {}), ("RotateCredentials", {})):
        assert evaluate(service, *request).phase == "Accepted"
    assert getattr(dump_problem(service), "reason", None) != "ClusterNotHealthy"


def test_the_page_gives_the_use_the_steps_and_both_remedies(pages):
    pages.put(catalog.to_manifest(blocked()))
    page = pages.client("tenant").get(PAGE).text
    for text in ("Writes blocked", "21 GiB of its 20 GiB", "<code>DROP &lt;table&gt;</code>"):
        assert text in page
    assert 'id="expand-storage"' in page
    assert 'id="start-cleanup"' in page
    for path in ("/fleet/", PAGE):
        seen_by_support = pages.client("support").get(path).text
        assert "has run out of storage" in seen_by_support
        assert 'id="start-cleanup"' not in seen_by_support


def test_the_page_offers_no_remedy_that_would_not_help(pages):
    later = utc_now() + timedelta(hours=1)
    service = blocked("Locked", "FillingDisk", cleanups=3, next_cleanup_at=later)
    pages.put(catalog.to_manifest(service))
    page = pages.client("tenant").get(PAGE).text
    assert "still blocked after 3 clean-ups" in page
    assert 'id="expand-storage"' not in page
    assert 'id="start-cleanup"' not in page
