"""How soon the controller acts on an approval, and what it writes when nothing happens.

Both take a stack started with --demo, in which the Production service `ledger` runs.
"""

import time
from collections import Counter
from statistics import median

from prometheus_client.parser import text_string_to_metric_families

from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.watch import get_resource_version
from chandlery.contract.kinds import ManagedService, ServiceDataPlane, ServiceOperation
from tests.bench.figures import settle
from tests.helpers import manifests

_READS = ("GET", "LIST", "WATCH")
# Leases are renewed by whoever holds them, and a review stores nothing.
_NO_STATE = ("leases", "tokenreviews", "subjectaccessreviews", "selfsubjectreviews")


def seconds_to_running(stack, runs):
    """Returns the median time from approving a `Scale` until a watch shows it `Running`."""
    tenant, provider = stack.kubectl("tenant"), stack.kubectl("provider")
    cluster, times = Cluster(provider.command[2]), []
    decision = {manifests.APPROVED: "true", manifests.DECIDED_BY: provider.subject}
    for _ in range(runs):
        ledger = tenant.named("ManagedService", "ledger")
        members = 4 if ledger["status"]["effectiveConfiguration"]["instances"] == 3 else 3
        operation = tenant.create(manifests.scale(ledger, members))
        waiting = tenant.until_phase(operation, "AwaitingApproval")["metadata"]
        key = ServiceOperation.API, waiting["name"], waiting["namespace"]
        settle()
        began = time.perf_counter()
        cluster.patch(*key, {"metadata": {"annotations": decision}})
        watch_until(cluster, key[0], waiting, lambda status: status["phase"] == "Running")
        times.append(time.perf_counter() - began)
        tenant.until_phase(operation, "Succeeded")
    return median(times)


def watch_until(cluster, api, metadata, matches):
    """Watches until the status matches. Polling would be late, and would slow the server."""
    since, namespace = metadata["resourceVersion"], metadata["namespace"]
    for event in cluster.watch(api, since, 300, namespace=namespace):
        manifest = event["object"]
        if manifest["metadata"].get("uid") == metadata["uid"] and matches(
            manifest.get("status", {})
        ):
            return
    raise AssertionError(f"{metadata['name']} did not get there.")


def writes_at_rest(stack, seconds=65):
    """Counts all clients' heartbeats and other writes. A service has one heartbeat a minute."""
    cluster = Cluster(stack.home / "admin.kubeconfig")
    settle()
    known = {api: cluster.items(api) for api in (ManagedService.API, ServiceDataPlane.API)}
    first, counted = _count(stack, cluster)
    time.sleep(seconds)
    last, recounted = _count(stack, cluster)
    heartbeats = sum(_heartbeats(cluster, api, known[api], first, last) for api in known)
    assert 0 < heartbeats <= recounted - counted, "The count of writes does not count them."
    return heartbeats, recounted - counted - heartbeats


def _count(stack, cluster):
    """Returns the cluster's resource version, and the number of writes up to it."""
    while True:
        counted = writes(stack).total()
        version = get_resource_version(next(cluster.list_pages(ServiceDataPlane.API)))
        if writes(stack).total() == counted:
            return version, counted


def _heartbeats(cluster, api, known, first, last):
    """Counts the changes between two versions that touched only `lastObservedAt`."""
    before, count = {item["metadata"]["uid"]: _without_heartbeat(item) for item in known}, 0
    for event in cluster.watch(api, str(first), 2):
        if event["type"] == "MODIFIED" and get_resource_version(event["object"]) <= last:
            uid, now = event["object"]["metadata"]["uid"], _without_heartbeat(event["object"])
            count += before.get(uid) == now
            before[uid] = now
    return count


def _without_heartbeat(manifest):
    return manifest | {
        "metadata": manifest["metadata"] | {"resourceVersion": None, "managedFields": None},
        "status": manifest.get("status", {}) | {"lastObservedAt": None},
    }


def writes(stack):
    """Counts mutating requests by resource, from the API server's metrics."""
    families = text_string_to_metric_families(stack.kubectl("admin")("get", "--raw", "/metrics"))
    [requests] = (family for family in families if family.name == "apiserver_request")
    counted = Counter()
    for sample in requests.samples:
        if sample.labels["verb"] not in _READS and sample.labels["resource"] not in _NO_STATE:
            counted[sample.labels["resource"]] += int(sample.value)
    return counted
