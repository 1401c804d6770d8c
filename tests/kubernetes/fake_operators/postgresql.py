"""Fakes CloudNativePG 1.30 and its Barman Cloud plugin, writing objects as their source does."""

import uuid
from datetime import UTC, datetime

from chandlery.adapters.kube.builtin import JOB, SECRET, SERVICE, VOLUME_CLAIM
from chandlery.contract.names import Label
from chandlery.controller.families.postgresql.kubernetes import names
from chandlery.controller.planes.kubernetes.live_objects import is_condition_true
from chandlery.controller.planes.kubernetes.objects import build_container, pod_security_context
from tests.kubernetes.simulator import condition, name_of, now
from tests.kubernetes.subject import Case


def simulate(simulator):
    for cluster in simulator.all(names.CLUSTER):
        if _has_data(simulator, cluster) and _is_converted(simulator, cluster):
            _run(simulator, cluster)
        for job in simulator.all(JOB, {Label.SERVICE_UID: _labels(cluster)[Label.SERVICE_UID]}):
            asks = name_of(job).startswith(name_of(cluster)) and name_of(job).endswith("-now")
            if asks and not job["status"].get("conditions"):
                archive_segment(simulator, cluster)
    for backup in simulator.all(names.BACKUP):
        if "status" not in backup:
            _back_up(simulator, backup)
    for pooler in simulator.all(names.POOLER):
        spec, selector = pooler["spec"], {"cnpg.io/poolerName": name_of(pooler)}
        pods = [f"{name_of(pooler)}-{n}" for n in range(spec["instances"])]
        labels = (
            spec["template"]["metadata"]["labels"]
            | selector
            | {names.CLUSTER_LABEL: spec["cluster"]["name"], "cnpg.io/podRole": "pooler"}
        )
        for name in pods:
            simulator.pod(pooler, name, _pod_spec("pgbouncer", "pgbouncer"), labels)
        simulator.keep_pods(selector, pods)
    for route in simulator.all(names.TLS_ROUTE):
        parent = {
            "parentRef": route["spec"]["parentRefs"][0],
            "controllerName": "example.com/gateway",
            "conditions": [condition("Accepted")],
        }
        simulator.status(names.TLS_ROUTE, route, parents=[parent])
    for service in simulator.all(SERVICE):
        if service["spec"]["type"] == "LoadBalancer":
            simulator.status(
                SERVICE, service, loadBalancer={"ingress": [{"ip": "203.0.113.7", "ipMode": "VIP"}]}
            )


def _pod_spec(name, image, **more):
    return {
        "securityContext": pod_security_context(26),
        "containers": [build_container(name, image, [], **more)],
    }


def _labels(cluster):
    return cluster["spec"]["inheritedMetadata"]["labels"] | {names.CLUSTER_LABEL: name_of(cluster)}


def archive_of(simulator, plugin):
    """Returns the bucket, and the server's folder in it."""
    store = simulator.get(names.OBJECT_STORE, plugin["parameters"]["barmanObjectName"])["spec"][
        "configuration"
    ]
    assert all(
        reference["key"] in simulator.get(SECRET, reference["name"])["data"]
        for reference in store["s3Credentials"].values()
    )
    name, _, root = store["destinationPath"].removeprefix("s3://").partition("/")
    return simulator.bucket(
        store["endpointURL"], name
    ), f"{root}/{plugin['parameters']['serverName']}"


def archive_segment(simulator, cluster):
    bucket, folder = archive_of(simulator, cluster["spec"]["plugins"][0])
    last = max(
        (int(file.key[-11:-3], 16) for file in bucket.list_objects(f"{folder}/wals")), default=0
    )
    name = f"0000000100000000{last + 1:08X}"
    bucket.write(f"{folder}/wals/{name[:16]}/{name}.gz", b"played")
    return name


def _has_data(simulator, cluster):
    """The first member's data is made by a Job, which goes once it has succeeded."""
    if cluster.get("status", {}).get("currentPrimary"):
        return True
    recovery = cluster["spec"]["bootstrap"].get("recovery")
    role = "full-recovery" if recovery else "initdb"
    if recovery:
        [source] = [
            external
            for external in cluster["spec"]["externalClusters"]
            if external["name"] == recovery["source"]
        ]
        bucket, folder = archive_of(simulator, source["plugin"])
        assert list(bucket.list_objects(f"{folder}/base/{recovery['recoveryTarget']['backupID']}"))
    return _run_job(simulator, cluster, role, "Setting up primary")


def _major(cluster):
    return int(cluster["spec"]["imageName"].rpartition(":")[2].partition(".")[0])


def _is_converted(simulator, cluster):
    """Until its Job has succeeded, the old image takes an upgrade back. Afterwards nothing does."""
    major = (
        cluster.get("status", {}).get("pgDataImageInfo", {}).get("majorVersion", _major(cluster))
    )
    assert _major(cluster) >= major, "The webhook refuses a downgrade."
    if _major(cluster) > major:
        simulator.keep_pods(_labels(cluster) | {"cnpg.io/podRole": "instance"}, [])
        return _run_job(simulator, cluster, "major-upgrade", "Upgrading Postgres major version")
    for job in simulator.all(JOB, _labels(cluster) | {"cnpg.io/jobRole": "major-upgrade"}):
        simulator.delete(JOB, job)
    return True


def _run_job(simulator, cluster, role, phase):
    spec = {
        "template": {
            "spec": _pod_spec(role, cluster["spec"]["imageName"]) | {"restartPolicy": "Never"}
        }
    }
    job = simulator.create(
        JOB,
        f"{name_of(cluster)}-1-{role}",
        cluster,
        _labels(cluster) | {"cnpg.io/jobRole": role},
        spec=spec,
    )
    simulator.status(names.CLUSTER, cluster, phase=phase)
    if is_condition_true(job, "Complete"):
        simulator.delete(JOB, job)
    return is_condition_true(job, "Complete")


def _run(simulator, cluster):
    spec, status = cluster["spec"], cluster.get("status", {})
    members = [f"{name_of(cluster)}-{n + 1}" for n in range(spec["instances"])]
    primary = status.get("targetPrimary") if status.get("targetPrimary") in members else members[0]
    primary = next(
        (member for member in (primary, *members) if member not in simulator.unready), primary
    )
    asleep = cluster["metadata"]["annotations"][names.HIBERNATION] == "on"
    instance = _labels(cluster) | {"cnpg.io/podRole": "instance"}
    claim = {
        "accessModes": ["ReadWriteOnce"],
        "storageClassName": spec["storage"]["storageClass"],
        "resources": {"requests": {"storage": spec["storage"]["size"]}},
    }
    for name in members:
        simulator.volume(name, claim, _labels(cluster), cluster)
        role = {"cnpg.io/instanceRole": "primary" if name == primary else "replica"}
        if not asleep:
            simulator.pod(
                cluster,
                name,
                _pod_spec("postgres", spec["imageName"], resources=spec["resources"]),
                instance | role,
            )
    simulator.keep_pods(instance, [] if asleep else members)
    for stored in simulator.all(VOLUME_CLAIM, {names.CLUSTER_LABEL: name_of(cluster)}):
        if name_of(stored) not in members:
            simulator.delete(VOLUME_CLAIM, stored)
    roles = spec["managed"]["roles"]
    set_from = {
        entry["name"]: {
            "transactionID": 1,
            "resourceVersion": simulator.get(SECRET, entry["passwordSecret"]["name"])["metadata"][
                "resourceVersion"
            ],
        }
        for entry in roles
        if "passwordSecret" in entry
    }
    before = status.get("managedRolesStatus", {}).get("passwordStatus", {})
    broken = simulator.failure_of("archive")
    conditions = [
        condition("Ready"),
        condition("ContinuousArchiving", not broken, message=broken or ""),
    ]
    simulator.status(
        names.CLUSTER,
        cluster,
        phase=simulator.failure_of(f"join-{_major(cluster)}") or "Cluster in healthy state",
        pgDataImageInfo={"image": spec["imageName"], "majorVersion": _major(cluster)},
        instances=len(members),
        currentPrimary=primary,
        targetPrimary=primary,
        conditions=conditions
        + ([condition(names.HIBERNATION, reason="Hibernated")] if asleep else []),
        managedRolesStatus={
            "byStatus": {"reconciled": [entry["name"] for entry in roles]},
            "passwordStatus": before | set_from,
        },
    )


def _back_up(simulator, backup):
    if error := simulator.failure_of("backup"):
        simulator.status(names.BACKUP, backup, phase="failed", error=error)
        return
    cluster = simulator.get(names.CLUSTER, backup["spec"]["cluster"]["name"])
    bucket, folder = archive_of(simulator, cluster["spec"]["plugins"][0])
    # Barman names them by the second, and real ones take longer than that.
    identity = f"{datetime.now(UTC):%Y%m%dT%H%M%S}{uuid.uuid4().hex[:4]}"
    for name in ("backup.info", "data.tar.gz"):
        bucket.write(f"{folder}/base/{identity}/{name}", b"played")
    segment = archive_segment(simulator, cluster)
    simulator.status(
        names.BACKUP,
        backup,
        phase="completed",
        backupId=identity,
        beginWal=segment,
        endWal=segment,
        startedAt=now(),
        stoppedAt=now(),
    )


def begin_scheduled_backup(simulator, schedule):
    spec = {
        key: schedule["spec"][key] for key in ("cluster", "method", "pluginConfiguration", "target")
    }
    cluster = simulator.get(names.CLUSTER, spec["cluster"]["name"])
    labels = _labels(cluster) | {"cnpg.io/scheduled-backup": name_of(schedule)}
    return simulator.create(
        names.BACKUP, f"{name_of(schedule)}-20260101020000", cluster, labels, spec=spec
    )


_COMMON = {
    "family": "postgresql",
    "class_name": "postgresql",
    "simulate": simulate,
    "keys": frozenset(
        ["username", "password", "uri", "ca.crt", "host", "port", "dbname", "sslmode"]
    ),
    "drift": (names.CLUSTER, {"spec": {"enableSuperuserAccess": True}}),
    "spec": {"engineVersion": "17.9"},
}
_IMAGE = "ghcr.io/cloudnative-pg/postgresql:{}-standard-trixie"
_REQUESTS = {
    "Resize": {"memory": "3Gi"},
    "ExpandStorage": {"size": "30Gi"},
    "UpdateParameters": {"parameters": {"work_mem": "8MB"}},
    "Hibernate": {},
    "Resume": {},
    "MinorUpgrade": {"imageName": _IMAGE.format("17.10")},
    "MajorUpgrade": {"imageName": _IMAGE.format("18.4")},
}
_MULTI_MEMBER_REQUESTS = {"Scale": {"instances": 4}, "Switchover": {}} | _REQUESTS
DEVELOPMENT = Case(plan="postgresql-development", requests=_REQUESTS, long=True, **_COMMON)
PRODUCTION = Case(
    plan="postgresql-production", requests=_MULTI_MEMBER_REQUESTS, long=True, **_COMMON
)
HA = Case(plan="postgresql-platform-ha", requests=_MULTI_MEMBER_REQUESTS, **_COMMON)
CASES = [DEVELOPMENT, PRODUCTION, HA]
