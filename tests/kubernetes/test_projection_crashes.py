"""A controller that dies between any two of its writes, on a cluster where it runs step by step."""

from itertools import count

import pytest

from chandlery.adapters.kube.builtin import DEPLOYMENT
from chandlery.contract.kinds import ServiceBinding
from tests.helpers import manifests, workloads
from tests.kubernetes.environment import PROJECT
from tests.kubernetes.fake_operators.postgresql import DEVELOPMENT

pytestmark = pytest.mark.long


class Crash(BaseException):
    pass


@pytest.fixture
def crashing(env, monkeypatch):
    """Reconciles until `check` holds, crashing after each write in the project."""
    request, crashes = env.controller.request, count()

    def dying(method, path, *more, **options):
        response = request(method, path, *more, **options)
        if method != "GET" and f"/namespaces/{PROJECT}/" in path:
            raise Crash
        return response

    def until(check):
        with monkeypatch.context() as patch:
            patch.setattr(env.controller, "request", dying)
            for number in crashes:
                try:
                    env.until(check)
                    return number
                except Crash:
                    assert number < 50, "It never comes to rest."
        return None

    return until


def test_nothing_is_lost_or_done_twice(env, create, crashing):
    service = create(DEVELOPMENT).service
    first, second = (env.admin.create(workloads.workload()) for _ in range(2))
    spec = workloads.workload_ref(
        first, directory="db", env=[{"name": "DATABASE_URL", "key": "uri"}]
    )
    binding = env.tenant.create(manifests.binding(service, workload=spec))
    name = binding["metadata"]["name"]

    def ready(generation):
        condition = manifests.condition(env.find(binding), "Ready")
        return (condition.get("status"), condition.get("observedGeneration")) == (
            "True",
            generation,
        )

    assert crashing(lambda: ready(1)) >= 5
    env.patch(binding, {"spec": {"workload": workloads.workload_ref(second)}})
    crashing(lambda: ready(2))
    assert workloads.mounted_secrets(env.find(second)["spec"]["template"], "web") == {
        "/bindings/db": name
    }
    env.tenant.delete(ServiceBinding.API, name, PROJECT)
    crashing(lambda: env.find(binding) is None)
    for workload in (first, second):
        stored = env.find(workload)
        assert (stored["spec"], stored["metadata"]["generation"]) == (workload["spec"], 3)
        env.admin.delete(DEPLOYMENT, workload["metadata"]["name"], PROJECT)
