"""A member that cannot run, where neither a StatefulSet nor an operator would replace it."""

import pytest

from chandlery.adapters.kube.builtin import POD, STATEFUL_SET, VOLUME_CLAIM
from chandlery.controller.families.postgresql.kubernetes.names import CLUSTER
from tests.helpers import manifests
from tests.kubernetes.fake_operators import postgresql, valkey
from tests.kubernetes.simulator import condition, name_of, now


def crash(subject, **ended):
    """Pauses the fake operators, which would repair it, and crash-loops the first pod."""
    env = subject.env
    env.paused = True
    pod = env.admin.get(
        POD, subject.status["topology"]["members"][0]["name"], env.simulator.namespace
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
    env.simulator.status(
        POD, pod, conditions=[condition("Ready", False)], containerStatuses=[container]
    )
    return pod


def until_failing(subject, reason):
    stored = subject.env.until_reason(subject.service, "MemberFailing", reason)
    assert stored["status"]["phase"] == "Failed"
    return manifests.condition(stored, "Ready")["message"]


def is_gone(env, pod):
    return env.admin.find(POD, name_of(pod), env.simulator.namespace) is None


def assert_recovers(subject, operation):
    subject.env.paused = False
    assert subject.finish(operation)["phase"] == "Succeeded"
    assert manifests.condition(subject.env.find(subject.ready().service), "MemberFailing") == {}


def test_a_pod_that_is_killed_for_memory_is_replaced_once_its_set_has_the_new_size(env, create):
    subject = create(valkey.DEVELOPMENT)
    pod = crash(subject, reason="OOMKilled", exitCode=137)
    assert (
        "was killed (OOMKilled) for lack of memory. To bring it back, resize it"
        in until_failing(subject, "OutOfMemory")
    )
    operation = subject.begin("Resize", {"memory": "2Gi"})
    env.run_rounds(3)
    assert not is_gone(env, pod), "Its successor would have the old size."
    [owner] = subject.objects(STATEFUL_SET)
    env.simulator.status(STATEFUL_SET, owner, updateRevision="newer")
    env.until(lambda: is_gone(env, pod))
    assert_recovers(subject, operation)


def test_a_crash_is_reported_with_the_last_log_line(create):
    subject = create(valkey.DEVELOPMENT)
    crash(subject, exitCode=1, message="Loading\n1:M 02 Jan 2027 14:00:00.1 # Bad file format\n")
    assert "-0 fails to start: Bad file format." in until_failing(subject, "StartFailed")


def test_a_postgresql_pod_that_is_killed_for_memory_is_replaced(env, create):
    subject = create(postgresql.DEVELOPMENT)
    pod = crash(subject, reason="OOMKilled", exitCode=137)
    until_failing(subject, "OutOfMemory")
    assert not is_gone(env, pod)
    operation = subject.begin("Resize", {"memory": "2Gi"})
    env.until(lambda: is_gone(env, pod))
    assert_recovers(subject, operation)


def test_a_full_postgresql_volume_is_grown_though_its_operator_has_stopped(env, create):
    subject = create(postgresql.DEVELOPMENT)
    crash(subject, reason="Error", exitCode=4)
    env.simulator.status(CLUSTER, subject.objects(CLUSTER)[0], phase="Not enough disk space")
    assert until_failing(subject, "DiskFull").endswith("To bring it back, expand its storage.")
    operation = subject.begin("ExpandStorage", {"size": "20Gi"})

    def requested():
        return [claim["spec"]["resources"]["requests"] for claim in subject.objects(VOLUME_CLAIM)]

    env.until(lambda: requested() == [{"storage": "20Gi"}])
    assert_recovers(subject, operation)


@pytest.mark.long
def test_the_connection_limit_is_detected_from_metrics(env, create, metrics_file):
    subject = create(postgresql.DEVELOPMENT)
    labels = f'namespace="{env.simulator.namespace}",pod="{subject.status["topology"]["primary"]}"'
    metrics_file.write_text(f"cnpg_backends_total{{{labels}}} 97\n")
    env.until_reason(subject.service, "Ready", "AtConnectionLimit")
    metrics_file.write_text(f"cnpg_backends_total{{{labels}}} 5\n")
    subject.ready()


@pytest.mark.long
def test_a_resize_that_fits_no_node_gives_way_to_the_resize_back(env, create):
    subject = create(valkey.DEVELOPMENT)
    before = subject.status["effectiveConfiguration"]["memory"]
    name = subject.status["topology"]["members"][0]["name"]
    env.paused = True
    stuck = subject.begin("Resize", {"memory": "2Gi"})
    waiting = condition("PodScheduled", False, "Unschedulable", "0/3 nodes: Insufficient memory.")
    pod = env.admin.get(POD, name, env.simulator.namespace)
    env.simulator.status(POD, pod, conditions=[waiting])
    env.until_reason(subject.service, "MemberFailing", "Unschedulable")
    operation = subject.begin("Resize", {"memory": before})
    assert subject.finish(stuck)["reason"] == "Superseded"
    assert_recovers(subject, operation)
