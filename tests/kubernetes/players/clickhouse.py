"""The Altinity operator 0.25.6, in the shapes that its source writes.

It makes a StatefulSet of one pod for each host. Here the pods are made directly.
"""

from chandlery.adapters.kube.builtin import JOB, VOLUME_CLAIM
from chandlery.controller.families.clickhouse.kubernetes.installations import (
    INSTALLATION,
    KEEPER_INSTALLATION,
)
from tests.kubernetes.kubelet import can_start
from tests.kubernetes.stage import name_of
from tests.kubernetes.subject import Case


def play(stage):
    for each in stage.all(KEEPER_INSTALLATION):
        # It leaves a Keeper's task ID empty.
        _reconcile(stage, KEEPER_INSTALLATION, each, "chk", "")
    for each in stage.all(INSTALLATION):
        _reconcile(stage, INSTALLATION, each, "chi", each["spec"]["taskID"])
    for job in stage.all(JOB):
        _write_backup(stage, job)


def _named(templates, name):
    [found] = [each for each in templates if each["name"] == name]
    return found


def _hosts(installation, api, short):
    """Each one's name, labels, pod template and volume template."""
    spec, metadata = installation["spec"], installation["metadata"]
    for cluster in spec["configuration"]["clusters"]:
        chosen = spec["defaults"].get("templates", {}) | cluster.get("templates", {})
        pod = _named(spec["templates"]["podTemplates"], chosen["podTemplate"])
        volume = _named(
            spec["templates"]["volumeClaimTemplates"], chosen["dataVolumeClaimTemplate"]
        )
        for shard in range(cluster["layout"].get("shardsCount", 1)):
            for replica in range(cluster["layout"]["replicasCount"]):
                own = {
                    "app": "chop",
                    "namespace": metadata["namespace"],
                    short: metadata["name"],
                    "cluster": cluster["name"],
                    "shard": str(shard),
                    "replica": str(replica),
                }
                labels = {f"{api.group}/{key}": value for key, value in own.items()}
                name = f"{short}-{metadata['name']}-{cluster['name']}-{shard}-{replica}"
                yield name, metadata["labels"] | labels, pod, volume


def _reconcile(stage, api, installation, short, task):
    pods, claims, policy = [], [], f"{api.group}/reclaimPolicy"
    for host, labels, pod, volume in _hosts(installation, api, short):
        if not can_start(stage, pod["spec"]):
            return
        pods.append(f"{host}-0")
        claims.append(f"{volume['name']}-{host}-0")
        stage.volume(claims[-1], volume["spec"], labels | {policy: volume["reclaimPolicy"]})
        mounted = {"name": volume["name"], "persistentVolumeClaim": {"claimName": claims[-1]}}
        stage.pod(
            installation,
            pods[-1],
            pod["spec"] | {"volumes": [*pod["spec"].get("volumes", []), mounted]},
            labels | {f"{api.group}/ready": "yes"},
            pod.get("metadata", {}).get("annotations"),
        )
    own = {f"{api.group}/{short}": name_of(installation)}
    stage.keep_pods(own, pods)
    for each in stage.all(VOLUME_CLAIM, own | {policy: "Delete"}):
        if name_of(each) not in claims:
            stage.delete(VOLUME_CLAIM, each)
    ended = installation.get("status", {}).get("taskIDsCompleted", [])
    error = stage.failure_of(f"{short}-{name_of(installation)}")
    stage.status(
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
    return {each["name"]: each.get("value") for each in container["env"]}


def _write_backup(stage, job):
    """What the server writes when the Job asks it to."""
    steps = job["spec"]["template"]["spec"]["containers"]
    if steps[0].get("command", [])[-2:] != ["tasks.sh", "backup"] or job["status"]:
        return
    variables = variables_of(job)
    scheme, _, host, bucket, folder = variables["FOLDER"].split("/", 4)
    for shard in range(int(variables["SHARDS"])):
        stage.bucket(f"{scheme}//{host}", bucket).write(
            f"{folder}/shard-{shard}/.backup", b"played"
        )


_COMMON = {
    "family": "clickhouse",
    "class_name": "clickhouse",
    "play": play,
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
