"""What is particular to Valkey's objects, with fake pods."""

import pytest

from chandlery.adapters.kube.builtin import POD, SECRET, SERVICE, STATEFUL_SET, VOLUME_CLAIM
from chandlery.adapters.kube.errors import ForbiddenError
from tests.kubernetes.fake_operators.valkey import PRODUCTION
from tests.kubernetes.simulator import name_of


@pytest.fixture
def subject(create):
    return create(PRODUCTION)


def pods_behind(env, login):
    service = env.simulator.get(SERVICE, login["host"].partition(".")[0])
    return {name_of(pod) for pod in env.simulator.all(POD, service["spec"]["selector"])}


def test_readers_get_the_replicas_and_writers_the_primary(subject, env):
    writing, reading = (env.secret(subject.bind(role)) for role in ("default", "read-only"))
    primary = subject.status["topology"]["primary"]
    assert pods_behind(env, writing) == {primary}
    assert pods_behind(env, reading) == set(map(name_of, subject.objects(POD))) - {primary}


def test_a_member_that_is_down_degrades_it_but_holds_up_no_rotation(subject, env):
    old = subject.status["topology"]["primary"]
    operation = subject.begin("RotateCredentials")
    env.simulator.unready.add(old)
    assert subject.finish(operation)["phase"] == "Succeeded"
    assert env.until_phase(subject.service, "Degraded")["status"]["topology"]["primary"] != old


def test_its_pods_can_patch_one_another_and_nothing_else(subject, env):
    namespace, pod = env.simulator.namespace, subject.objects(POD)[0]
    account = f"system:serviceaccount:{namespace}:{pod['spec']['serviceAccountName']}"
    reporter, change = env.admin.impersonate(account), {"metadata": {"labels": {"a": "b"}}}
    assert reporter.patch(POD, name_of(pod), namespace, change, dry_run=True)
    with pytest.raises(ForbiddenError):
        reporter.patch(POD, "another-0", namespace, change)
    with pytest.raises(ForbiddenError):
        reporter.get(SECRET, name_of(subject.objects(SECRET)[0]), namespace)
    mounts = {
        container["name"]: {mount["name"] for mount in container["volumeMounts"]}
        for container in pod["spec"]["containers"]
    }
    assert {name for name, volumes in mounts.items() if "account" in volumes} == {"reporter"}
    assert {name for name, volumes in mounts.items() if "report" in volumes} == {
        "reporter",
        "keeper",
    }


def test_more_storage_grows_every_claim_and_restarts_nothing(subject):
    [before] = subject.objects(STATEFUL_SET)
    subject.run("ExpandStorage", size="6Gi")
    sizes = [claim["spec"]["resources"]["requests"] for claim in subject.objects(VOLUME_CLAIM)]
    assert sizes == [{"storage": "6Gi"}] * 3
    assert subject.objects(STATEFUL_SET)[0]["spec"] == before["spec"]


def test_a_limit_beyond_its_memory_changes_nothing(subject):
    before = subject.objects(SECRET)
    status = subject.request("UpdateParameters", parameters={"maxmemory": "8gb"})
    assert (status["phase"], subject.objects(SECRET)) == ("Rejected", before)
    assert "8gb is too much" in status["message"]
