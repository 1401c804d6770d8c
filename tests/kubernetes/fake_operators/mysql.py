"""Fakes MySQL Operator 9.1.0-2.2.2, writing objects as its source does."""

import json

from chandlery.adapters.kube.builtin import POD, SECRET
from chandlery.controller.families.mysql.kubernetes.cluster import INNODB_CLUSTER
from tests.kubernetes.fake_operators.mariadb import KEYS, assert_no_job_is_filling
from tests.kubernetes.simulator import name_of
from tests.kubernetes.subject import Case

_MEMBERSHIP = "mysql.oracle.com/membership-info"
# No seccomp profile among them.
CONTAINERS_CONTEXT = {
    "allowPrivilegeEscalation": False,
    "privileged": False,
    "readOnlyRootFilesystem": True,
    "capabilities": {"drop": ["ALL"]},
}


def simulate(simulator):
    for cluster in simulator.all(INNODB_CLUSTER):
        spec = cluster["spec"]
        wanted = {
            spec["secretName"]: {"rootHost", "rootPassword"},
            spec["tlsCASecretName"]: {"ca.crt"},
            spec["router"]["tlsSecretName"]: {"tls.crt", "tls.key"},
        }
        assert len(name_of(cluster)) <= 28
        if all(
            keys <= (simulator.get(SECRET, name) or {}).get("data", {}).keys()
            for name, keys in wanted.items()
        ):
            _run(simulator, cluster)


def _pod(user, changes, **containers):
    """Returns the operator's pod template merged with a `podSpec`, matching containers by name."""
    pod = dict(changes)
    context = {"runAsUser": user, "runAsGroup": user, "fsGroup": user, "runAsNonRoot": True}
    pod["securityContext"] = context | changes.get("securityContext", {})
    for key, names in containers.items():
        overrides = {container["name"]: container for container in changes.get(key, [])}
        template = {"image": "community-server", "securityContext": CONTAINERS_CONTEXT}
        pod[key] = [template | overrides.pop(name, {"name": name}) for name in names]
        pod[key] += overrides.values()
    return pod


def _run(simulator, cluster):
    spec, name = cluster["spec"], name_of(cluster)
    common = {"tier": "mysql", "mysql.oracle.com/cluster": name}
    pod = _pod(
        27,
        spec["podSpec"],
        initContainers=["initconf", "initmysql"],
        containers=["sidecar", "mysql"],
    )
    if spec.get("datadirPermissions", {}).get("setRightsUsingInitContainer", True):
        as_root = CONTAINERS_CONTEXT | {"runAsNonRoot": False, "runAsUser": 0}
        pod["initContainers"].append(
            {"name": "fixdatadir", "image": "x", "securityContext": as_root}
        )
    members = [f"{name}-{n}" for n in range(spec["instances"])]
    assert_no_job_is_filling(simulator, f"datadir-{members[0]}")
    online = [member for member in members if member not in simulator.unready]
    selector = common | {"component": "mysqld"}
    for member in members:
        simulator.volume(
            f"datadir-{member}", spec["datadirVolumeClaimTemplate"], selector, grows=False
        )
        stored = simulator.pod(cluster, member, pod, selector | spec["podLabels"])
        before = json.loads(stored["metadata"]["annotations"].get(_MEMBERSHIP, "{}"))
        role = "PRIMARY" if online[:1] == [member] else "SECONDARY"
        info = before | (
            {"status": "ONLINE", "role": role} if member in online else {"status": "UNREACHABLE"}
        )
        if info != before:
            simulator.patch(
                POD, stored, {"metadata": {"annotations": {_MEMBERSHIP: json.dumps(info)}}}
            )
    router = spec["router"]
    for index in range(router["instances"]):
        labels = common | {"component": "mysqlrouter"} | router["podLabels"]
        simulator.pod(
            cluster,
            f"{name}-router-{index}",
            _pod(999, router["podSpec"], containers=["router"]),
            labels,
        )
    quorum = "ONLINE_PARTIAL" if 2 * len(online) > len(members) else "NO_QUORUM"
    status = {"status": "ONLINE" if online == members else quorum, "onlineInstances": len(online)}
    simulator.status(INNODB_CLUSTER, cluster, cluster=status)


_COMMON = {
    "family": "mysql",
    "class_name": "mysql",
    "simulate": simulate,
    "keys": KEYS,
    "drift": (INNODB_CLUSTER, {"spec": {"tlsUseSelfSigned": True}}),
    "requests": {},
}
DEVELOPMENT = Case(plan="mysql-development", long=True, **_COMMON)
PRODUCTION = Case(plan="mysql-production", long=True, **_COMMON)
CASES = [DEVELOPMENT, PRODUCTION]
