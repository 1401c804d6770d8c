"""Fakes the Altinity operator 0.25.6, writing objects as its source does.

The real one creates a StatefulSet of one pod for each host. This one creates the pods directly.
"""

from chandlery.adapters.kube.builtin import JOB, VOLUME_CLAIM
from chandlery.controller.families.clickhouse.kubernetes.installations import (
    INSTALLATION,
    KEEPER_INSTALLATION,
)
from tests.kubernetes.kubelet import can_start
from tests.kubernetes.simulator import name_of
from tests.kubernetes.subject import Case


def simulate(simulator):
    for keeper in simulator.all(KEEPER_INSTALLATION):
        # It leaves a Keeper's task ID empty.
        _reconcile(simulator, KEEPER_INSTALLATION, keeper, "chk", "")
    for installation in simulator.all(INSTALLATION):
        _reconcile(simulator, INSTALLATION, installation, "chi", installation["spec"]["taskID"])
    for job in simulator.all(JOB):
        _write_backup(simulator, job)


def _named(templates, name):
    [template] = [item for item in templates if item["name"] == name]
    return template


def _hosts(installation, api, short):
    """Yields each host's name, labels, pod template and volume template."""
    spec, metadata = installation["spec"], installation["metadata"]
    for cluster in spec["configuration"]["clusters"]:
        chosen = spec["defaults"].get("templates", {}) | cluster.get("templates", {})
        pod = _named(spec["templates"]["podTemplates"], chosen["podTemplate"])
        volume = _named(
            spec["templates"]["volumeClaimTemplates"], chosen["dataVolumeClaimTemplate"]
        )
        for shard in range(cluster["layout"].get("shardsCount", 1)):
            for replica in range(cluster["layout"]["replicasCount"]):
                host_labels = {
                    "app": "chop",
                    "namespace": metadata["namespace"],
                    short: metadata["name"],
                    "cluster": cluster["name"],
                    "shard": str(shard),
                    "replica": str(replica),
                }
                labels = {f"{api.group}/{key}": value for key, value in host_labels.items()}
                name = f"{short}-{metadata['name']}-{cluster['name']}-{shard}-{replica}"
                yield name, metadata["labels"] | labels, pod, volume


def _reconcile(simulator, api, installation, short, task):
    pods, claims, policy = [], [], f"{api.group}/reclaimPolicy"
    for host, labels, pod, volume in _hosts(installation, api, short):
        if not can_start(simulator, pod["spec"]):
            return
        pods.append(f"{host}-0")
        claims.append(f"{volume['name']}-{host}-0")
        simulator.volume(claims[-1], volume["spec"], labels | {policy: volume["reclaimPolicy"]})
        mounted = {"name": volume["name"], "persistentVolumeClaim": {"claimName": claims[-1]}}
        simulator.pod(
            installation,
            pods[-1],
            pod["spec"] | {"volumes": [*pod["spec"].get("volumes", []), mounted]},
            labels | {f"{api.group}/ready": "yes"},
            pod.get("metadata", {}).get("annotations"),
        )
    selector = {f"{api.group}/{short}": name_of(installation)}
    simulator.keep_pods(selector, pods)
    for claim in simulator.all(VOLUME_CLAIM, selector | {policy: "Delete"}):
        if name_of(claim) not in claims:
            simulator.delete(VOLUME_CLAIM, claim)
    ended = installation.get("status", {}).get("taskIDsCompleted", [])
    error = simulator.failure_of(f"{short}-{name_of(installation)}")
    simulator.status(
        api,
        installation,
        status="Aborted" if error else "Completed",
        error=error,
        taskID=task or None,
        taskIDsCompleted=ended if ended[:1] == [task] else [task, *ended][:10],
        hosts=len(pods),
        pods=pods,
    )


def variables_of(job):
    [container] = job["spec"]["template"]["spec"]["containers"]
    return {variable["name"]: variable.get("value") for variable in container["env"]}


def _write_backup(simulator, job):
    """Writes the files that the server would write for a backup Job."""
    steps = job["spec"]["template"]["spec"]["containers"]
    if steps[0].get("command", [])[-2:] != ["tasks.sh", "backup"] or job["status"]:
        return
    variables = variables_of(job)
    scheme, _, host, bucket, folder = variables["FOLDER"].split("/", 4)
    for shard in range(int(variables["SHARDS"])):
        simulator.bucket(f"{scheme}//{host}", bucket).write(
            f"{folder}/shard-{shard}/.backup", b"played"
        )


_COMMON = {
    "family": "clickhouse",
    "class_name": "clickhouse",
    "simulate": simulate,
    "keys": frozenset(
        [
            *("username", "password", "uri", "ca.crt", "host", "port"),
            *("httpsPort", "database", "tls", "httpsUrl", "jdbcUrl"),
        ]
    ),
    "requests": {"UpdateParameters": {"parameters": {"max_threads": "3"}}},
    "drift": (INSTALLATION, {"spec": {"defaults": {"replicasUseFQDN": "no"}}}),
}
DEVELOPMENT = Case(plan="clickhouse-development", long=True, **_COMMON)
PRODUCTION = Case(plan="clickhouse-production", long=True, **_COMMON)
CASES = [DEVELOPMENT, PRODUCTION]
