"""Requests that are queued behind an operation which is really running."""

import pytest

from tests.helpers import manifests
from tests.helpers.rest import ApiClient

pytestmark = pytest.mark.long


def test_requests_behind_a_running_resize_stay_in_the_inbox_and_can_be_decided(
    create_service, tenant, provider, console
):
    service = tenant.until_phase(create_service(plan="postgresql-production"), "Ready")
    api, inbox = ApiClient.of(console, "provider"), console.client("provider")
    scale = tenant.until_phase(tenant.create(manifests.scale(service, 4)), "AwaitingApproval")
    # New memory restarts the three members one by one, which leaves time for the rest.
    resize = tenant.create(manifests.operation(service, "Resize", parameters={"memory": "1Gi"}))
    tenant.until_phase(resize, "AwaitingApproval")
    provider.annotate(resize, {manifests.APPROVED: "true"})
    tenant.until_phase(resize, "Running")
    failover = tenant.create(manifests.operation(service, "Failover"))

    behind = f"queued behind {resize['metadata']['name']}"
    for request in (failover, scale):
        tenant.until(request, lambda stored: behind in stored.get("status", {}).get("message", ""))
    console.catch_up()
    names = [request["metadata"]["name"] for request in (failover, scale)]
    assert set(names) <= {item["name"] for item in api.get("/approvals")["items"]}
    assert "Queued behind" in inbox.get("/approvals/", follow=True).text
    for name, verb in zip(names, ("reject", "approve"), strict=True):
        response = api("post", f"/approvals/acme-shop/{name}/{verb}", {"note": "Seen."})
        assert response.status_code == 200, response.text

    assert tenant.until_phase(failover, "Rejected")["status"]["reason"] == "ApprovalDenied"
    resized, scaled = (
        tenant.until_phase(request, "Succeeded")["status"] for request in (resize, scale)
    )
    assert scaled["startedAt"] >= resized["completedAt"]
