"""A member that cannot run, where neither a StatefulSet nor an operator would replace it."""

import pytest

from chandlery.adapters.kube.builtin import POD, STATEFUL_SET, VOLUME_CLAIM
from chandlery.controller.families.postgresql.kubernetes.names import CLUSTER
from tests.helpers import manifests
from tests.kubernetes.players import postgresql, valkey
from tests.kubernetes.stage import condition, name_of, now


def crash(subject, **ended):
    """Pauses the fake operators, which would repair it, and crash-loops the first pod."""
    world = subject.world
    world.paused = True
    pod = world.admin.get(
        POD, subject.status["topology"]["members"][0]["name"], world.stage.namespace
    )
    container = {
        "name": subject.workload.main_container,
        "image": "any",
        "imageID": "",
        "ready": False,
        "restartCount": 3,
        "state": {"waiting": {"reason": "CrashLoopBackOff"}},
        "lastState": {"terminated": {"finishedAt": now(), **ended}},
    }
    world.stage.status(
        POD, pod, conditions=[condition("Ready", False)], containerStatuses=[container]
    )
    return pod


def told(subject, reason):
    stored = subject.world.until_reason(subject.service, "MemberFailing", reason)
    assert stored["status"]["phase"] == "Failed"
    return manifests.condition(stored, "Ready")["message"]


def is_gone(world, pod):
    return world.admin.find(POD, name_of(pod), world.stage.namespace) is None


def assert_mended(subject, operation):
    subject.world.paused = False
    assert subject.finish(operation)["phase"] == "Succeeded"
    assert manifests.condition(subject.world.find(subject.ready().service), "MemberFailing") == {}


def test_a_pod_that_is_killed_for_memory_is_replaced_once_its_set_has_the_new_size(world, create):
    subject = create(valkey.DEVELOPMENT)
    pod = crash(subject, reason="OOMKilled", exitCode=137)
    assert "was killed (OOMKilled) for lack of memory. To bring it back, resize it" in told(
        subject, "OutOfMemory"
    )
    operation = subject.begin("Resize", {"memory": "2Gi"})
    world.turns(3)
    assert not is_gone(world, pod), "Its successor would have the old size."
    [owner] = subject.objects(STATEFUL_SET)
    world.stage.status(STATEFUL_SET, owner, updateRevision="newer")
    world.until(lambda: is_gone(world, pod))
    assert_mended(subject, operation)


def test_a_crash_is_told_in_its_own_last_words(create):
    subject = create(valkey.DEVELOPMENT)
    crash(subject, exitCode=1, message="Loading\n1:M 02 Jan 2027 14:00:00.1 # Bad file format\n")
    assert "-0 fails to start: Bad file format." in told(subject, "StartFailed")


def test_a_postgresql_pod_that_is_killed_for_memory_is_replaced(world, create):
    subject = create(postgresql.DEVELOPMENT)
    pod = crash(subject, reason="OOMKilled", exitCode=137)
    told(subject, "OutOfMemory")
    assert not is_gone(world, pod)
    operation = subject.begin("Resize", {"memory": "2Gi"})
    world.until(lambda: is_gone(world, pod))
    assert_mended(subject, operation)


def test_a_full_postgresql_volume_is_grown_though_its_operator_has_stopped(world, create):
    subject = create(postgresql.DEVELOPMENT)
    crash(subject, reason="Error", exitCode=4)
    world.stage.status(CLUSTER, subject.objects(CLUSTER)[0], phase="Not enough disk space")
    assert told(subject, "DiskFull").endswith("To bring it back, expand its storage.")
    operation = subject.begin("ExpandStorage", {"size": "20Gi"})

    def requested():
        return [claim["spec"]["resources"]["requests"] for claim in subject.objects(VOLUME_CLAIM)]

    world.until(lambda: requested() == [{"storage": "20Gi"}])
    assert_mended(subject, operation)


@pytest.mark.long
def test_its_metrics_tell_that_it_is_at_its_connection_limit(world, create, scraped):
    subject = create(postgresql.DEVELOPMENT)
    labels = f'namespace="{world.stage.namespace}",pod="{subject.status["topology"]["primary"]}"'
    scraped.write_text(f"cnpg_backends_total{{{labels}}} 97\n")
    world.until_reason(subject.service, "Ready", "AtConnectionLimit")
    scraped.write_text(f"cnpg_backends_total{{{labels}}} 5\n")
    subject.ready()


@pytest.mark.long
def test_a_resize_that_fits_no_node_gives_way_to_the_resize_back(world, create):
    subject = create(valkey.DEVELOPMENT)
    before = subject.status["effectiveConfiguration"]["memory"]
    name = subject.status["topology"]["members"][0]["name"]
    world.paused = True
    stuck = subject.begin("Resize", {"memory": "2Gi"})
    waiting = condition("PodScheduled", False, "Unschedulable", "0/3 nodes: Insufficient memory.")
    pod = world.admin.get(POD, name, world.stage.namespace)
    world.stage.status(POD, pod, conditions=[waiting])
    world.until_reason(subject.service, "MemberFailing", "Unschedulable")
    operation = subject.begin("Resize", {"memory": before})
    assert subject.finish(stuck)["reason"] == "Superseded"
    assert_mended(subject, operation)
