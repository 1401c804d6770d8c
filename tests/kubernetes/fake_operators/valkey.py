"""Fakes the `keeper` and `reporter` containers. `test_valkey_running.py` runs the real ones."""

from chandlery.adapters.kube.builtin import POD, SECRET, STATEFUL_SET, get_labels, secret_values
from chandlery.controller.families.valkey.kubernetes.reports import REPORT_ANNOTATION, ROLE_LABEL
from tests.kubernetes.simulator import name_of
from tests.kubernetes.subject import Case


def simulate(simulator):
    for owner in simulator.all(STATEFUL_SET):
        config = simulator.get(SECRET, f"{name_of(owner)}-config")
        if not config or "logins.mark" not in config["data"]:
            continue
        files, pods = (
            secret_values(config),
            simulator.all(POD, owner["spec"]["selector"]["matchLabels"]),
        )
        up = [pod for pod in pods if name_of(pod) not in simulator.unready]
        # A primary stays one, and a pod that is down says nothing more.
        up.sort(key=lambda pod: get_labels(pod).get(ROLE_LABEL) != "primary")
        for pod in up:
            role = "primary" if pod is up[0] else "replica"
            armed = "yes" if len(pods) > 1 else "no"
            report = f"{role} {files['logins.mark']} {files['settings.mark']} {armed} 0"
            if pod["metadata"]["annotations"].get(REPORT_ANNOTATION) != report:
                metadata = {
                    "labels": {ROLE_LABEL: role},
                    "annotations": {REPORT_ANNOTATION: report},
                }
                simulator.patch(POD, pod, {"metadata": metadata})


_KEYS = frozenset({"host", "port", "username", "password", "uri", "ca.crt"})
_REQUESTS = {
    "UpdateParameters": {"parameters": {"maxmemory-policy": "allkeys-lru"}},
    "Resize": {"memory": "2Gi"},
    "ExpandStorage": {"size": "8Gi"},
    "MinorUpgrade": {"imageName": "valkey/valkey:9.1.0"},
}
_DRIFT = STATEFUL_SET, {"spec": {"replicas": 2}}
_OLDER = {"engineVersion": "9.0.3"}

DEVELOPMENT = Case(
    "valkey",
    "valkey-development",
    "valkey",
    simulate,
    _KEYS,
    _REQUESTS | {"Hibernate": {}, "Resume": {}},
    _DRIFT,
    _OLDER,
    long=True,
)
PRODUCTION = Case(
    "valkey", "valkey-production", "valkey-ha", simulate, _KEYS, _REQUESTS, _DRIFT, _OLDER
)
CASES = [DEVELOPMENT, PRODUCTION]
