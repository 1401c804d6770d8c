"""Fakes Kubernetes' own controllers and nodes. Pod objects are created, but no container runs."""

from chandlery.adapters.kube.builtin import CONFIG_MAP, JOB, POD, SECRET, STATEFUL_SET, VOLUME_CLAIM
from chandlery.controller.planes.kubernetes.objects import fingerprint
from tests.kubernetes.simulator import condition, name_of, now


def simulate(simulator):
    for claim in simulator.all(VOLUME_CLAIM):
        simulator.bind(claim)
    for stateful_set in simulator.all(STATEFUL_SET):
        _run_set(simulator, stateful_set)
    for job in simulator.all(JOB):
        if not job["status"].get("conditions") and can_start(
            simulator, job["spec"]["template"]["spec"]
        ):
            _run_job(simulator, job)


def can_start(simulator, spec):
    """Returns whether every Secret, ConfigMap and key that the pod names exists."""
    wanted = []
    for container in spec.get("initContainers", []) + spec["containers"]:
        for variable in container.get("env", []):
            if reference := variable.get("valueFrom", {}).get("secretKeyRef"):
                wanted += (
                    []
                    if reference.get("optional")
                    else [(SECRET, reference["name"], [reference["key"]])]
                )
    for volume in spec.get("volumes", []):
        for api, field, key in (
            (SECRET, "secret", "secretName"),
            (CONFIG_MAP, "configMap", "name"),
        ):
            if (source := volume.get(field)) and not source.get("optional"):
                wanted.append((api, source[key], [item["key"] for item in source.get("items", [])]))
    return all(
        (stored := simulator.get(api, name)) and set(keys) <= stored.get("data", {}).keys()
        for api, name, keys in wanted
    )


def _run_set(simulator, owner):
    spec, template = owner["spec"], owner["spec"]["template"]
    if not can_start(simulator, template["spec"]):
        return
    revision = f"{name_of(owner)[:40]}-{fingerprint(template)}"
    names, selector = (
        [f"{name_of(owner)}-{n}" for n in range(spec["replicas"])],
        spec["selector"]["matchLabels"],
    )
    for name in names:
        volumes = list(template["spec"].get("volumes", []))
        for claim in spec.get("volumeClaimTemplates", []):
            labels = claim["metadata"].get("labels", {}) | selector
            simulator.volume(f"{name_of(claim)}-{name}", claim["spec"], labels, grows=False)
            volumes.append(
                {
                    "name": name_of(claim),
                    "persistentVolumeClaim": {"claimName": f"{name_of(claim)}-{name}"},
                }
            )
        pod_labels = {
            "controller-revision-hash": revision,
            "statefulset.kubernetes.io/pod-name": name,
        }
        simulator.pod(
            owner,
            name,
            template["spec"] | {"volumes": volumes},
            template["metadata"]["labels"] | pod_labels,
            template["metadata"].get("annotations"),
        )
    for pod in simulator.all(POD, selector):
        owners = [reference["uid"] for reference in pod["metadata"].get("ownerReferences", [])]
        if owner["metadata"]["uid"] in owners and name_of(pod) not in names:
            simulator.delete(POD, pod)
    ready = len(set(names) - simulator.unready)
    counts = {"currentReplicas": len(names), "updatedReplicas": len(names), "readyReplicas": ready}
    simulator.status(
        STATEFUL_SET,
        owner,
        observedGeneration=owner["metadata"]["generation"],
        replicas=len(names),
        availableReplicas=ready,
        currentRevision=revision,
        updateRevision=revision,
        **{key: count or None for key, count in counts.items()},
    )


def _steps(job):
    spec = job["spec"]["template"]["spec"]
    return spec.get("initContainers", []) + spec["containers"]


def _run_job(simulator, job):
    error = simulator.failure_of(name_of(job)) or next(
        filter(None, (_copy(simulator, container) for container in _steps(job))), None
    )
    end_job(simulator, job, error)


def end_job(simulator, job, error):
    """Marks the Job as failed with `error`, or as complete if there is none."""
    template, steps = job["spec"]["template"], _steps(job)
    pod = simulator.create(
        POD, f"{name_of(job)}-x", job, template["metadata"]["labels"], spec=template["spec"]
    )
    if not error:
        done = [condition("SuccessCriteriaMet"), condition("Complete")]
        simulator.status(
            JOB, job, conditions=done, succeeded=1, startTime=now(), completionTime=now()
        )
        return
    last = {
        "name": steps[-1]["name"],
        "image": steps[-1]["image"],
        "imageID": "",
        "ready": False,
        "restartCount": 0,
    }
    ended = last | {"state": {"terminated": {"exitCode": 1, "message": error}}}
    simulator.status(POD, pod, phase="Failed", containerStatuses=[ended])
    failed = [condition(type_, lastTransitionTime=now()) for type_ in ("FailureTarget", "Failed")]
    simulator.status(JOB, job, conditions=failed, failed=1, startTime=now())


def _copy(simulator, container):
    """Does to the real store what an rclone step would. Returns why it failed."""
    if container.get("command", [""])[0] != "rclone":
        return None
    [place] = [argument for argument in container["command"] if argument.startswith(":s3:")]
    name, _, folder = place.removeprefix(":s3:").partition("/")
    [endpoint] = [
        variable["value"]
        for variable in container["env"]
        if variable["name"] == "RCLONE_S3_ENDPOINT"
    ]
    if container["command"][-1] == place:
        simulator.bucket(endpoint, name).write(f"{folder}/dump", b"played")
    elif not list(simulator.bucket(endpoint, name).list_objects(folder)):
        return "directory not found"
    return None
