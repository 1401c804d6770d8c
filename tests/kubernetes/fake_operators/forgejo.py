"""Forgejo's cases. It has no operator and its pod reports nothing, so the fake kubelet suffices."""

from chandlery.adapters.kube.builtin import STATEFUL_SET
from tests.kubernetes.subject import Case

_REQUESTS = {
    "UpdateParameters": {"parameters": {"APP_NAME": "Rope works"}},
    "Resize": {"memory": "3Gi"},
    "ExpandStorage": {"size": "30Gi"},
    "MinorUpgrade": {"imageName": "codeberg.org/forgejo/forgejo:13.0.4-rootless"},
}


def _case(plan, requests):
    return Case(
        "forgejo",
        plan,
        "forgejo",
        lambda simulator: None,
        frozenset({"host", "port", "username", "password", "uri", "ca.crt", "url", "apiUrl"}),
        requests,
        (STATEFUL_SET, {"spec": {"replicas": 2}}),
        {"engineVersion": "13.0.3"},
        long=True,
    )


DEVELOPMENT = _case("forgejo-development", _REQUESTS | {"Hibernate": {}, "Resume": {}})
CASES = [DEVELOPMENT, _case("forgejo-production", _REQUESTS)]
