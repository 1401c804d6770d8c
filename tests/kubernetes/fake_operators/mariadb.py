"""Fakes mariadb-operator 26.6.0, writing objects as its source does."""

import hashlib

from chandlery.adapters.kube.builtin import JOB, SECRET
from chandlery.contract.meta import get_path
from chandlery.controller.families.mariadb.kubernetes.server import MARIADB
from chandlery.controller.families.mariadb.kubernetes.users import GRANT, USER
from chandlery.controller.planes.kubernetes.live_objects import is_condition_true
from tests.kubernetes.simulator import condition, name_of
from tests.kubernetes.subject import Case


def simulate(simulator):
    for mariadb in simulator.all(MARIADB):
        _run(simulator, mariadb)
    created = [condition("Ready", reason="Created", message="Created")]
    for user in simulator.all(USER):
        if _has(simulator, user["spec"]["passwordHashSecretKeyRef"]):
            simulator.status(USER, user, conditions=created)
    for grant in simulator.all(GRANT):
        simulator.status(
            GRANT, grant, conditions=created, currentPrivileges=grant["spec"]["privileges"]
        )


def _has(simulator, reference, key=None):
    return (key or reference["key"]) in (simulator.get(SECRET, reference["name"]) or {}).get(
        "data", {}
    )


def assert_no_job_is_filling(simulator, claim):
    """A server must not start on a volume that is half restored."""
    for job in simulator.all(JOB):
        volumes = job["spec"]["template"]["spec"]["volumes"]
        if name_of(job).endswith("-load") and any(
            get_path(volume, "persistentVolumeClaim.claimName") == claim for volume in volumes
        ):
            assert is_condition_true(job, "Complete")


def _container(name, template):
    return {"name": name} | {
        key: template[key] for key in ("image", "resources", "securityContext")
    }


def _run(simulator, mariadb):
    spec, name = mariadb["spec"], name_of(mariadb)
    galera, tls = spec.get("galera"), spec["tls"]
    # Its webhook's rule.
    assert (spec["replicas"] > 1) == bool(galera and galera["enabled"])
    if error := simulator.failure_of("operator"):
        simulator.status(MARIADB, mariadb, conditions=[condition("Ready", False, "Failed", error)])
        return
    if not (
        _has(simulator, spec["rootPasswordSecretKeyRef"])
        and _has(simulator, tls["serverCASecretRef"], "ca.crt")
        and _has(simulator, tls["serverCertSecretRef"], "tls.key")
    ):
        return
    pod = {
        "securityContext": spec["podSecurityContext"],
        "containers": [_container("mariadb", spec)],
    }
    if galera:
        pod["affinity"] = spec["affinity"]
        pod["initContainers"] = [_container("init", galera["initContainer"])]
        pod["containers"].append(_container("agent", galera["agent"]))
    selector = {"app.kubernetes.io/name": "mariadb", "app.kubernetes.io/instance": name}
    annotations = {"k8s.mariadb.com/config": hashlib.sha256(spec["myCnf"].encode()).hexdigest()}
    claim = {
        "accessModes": ["ReadWriteOnce"],
        "storageClassName": spec["storage"]["storageClassName"],
        "resources": {"requests": {"storage": spec["storage"]["size"]}},
    }
    members = [f"{name}-{n}" for n in range(spec["replicas"])]
    assert_no_job_is_filling(simulator, f"storage-{members[0]}")
    for member in members:
        # A StatefulSet gives its volumes only its selector, and leaves them behind.
        simulator.volume(
            f"storage-{member}", claim, selector | {"pvc.k8s.mariadb.com/role": "storage"}
        )
        simulator.pod(
            mariadb, member, pod, spec["inheritMetadata"]["labels"] | selector, annotations
        )
    ready = [member for member in members if member not in simulator.unready]
    index = (galera or {}).get("primary", {}).get("podIndex", 0)
    if galera and ready and members[index] not in ready:
        index = members.index(ready[0])
        mariadb = simulator.patch(
            MARIADB, mariadb, {"spec": {"galera": {"primary": {"podIndex": index}}}}
        )
    state = (
        ("StatefulSetReady", "Running")
        if ready == members
        else ("StatefulSetNotReady", "Not ready")
    )
    simulator.status(
        MARIADB,
        mariadb,
        conditions=[condition("Ready", ready == members, *state)],
        replicas=len(ready) or None,
        currentPrimary=members[index],
        currentPrimaryPodIndex=index,
    )


KEYS = frozenset(
    ["username", "password", "uri", "ca.crt", "host", "port", "database", "tls", "jdbcUrl"]
)
_COMMON = {
    "family": "mariadb",
    "class_name": "mariadb",
    "simulate": simulate,
    "keys": KEYS,
    "drift": (MARIADB, {"spec": {"tls": {"required": False}}}),
    "requests": {
        "Resize": {"memory": "3Gi"},
        "ExpandStorage": {"size": "30Gi"},
        "UpdateParameters": {"parameters": {"max_connections": "77"}},
    },
}
DEVELOPMENT = Case(plan="mariadb-development", long=True, **_COMMON)
PRODUCTION = Case(plan="mariadb-production", long=True, **_COMMON)
CASES = [DEVELOPMENT, PRODUCTION]
