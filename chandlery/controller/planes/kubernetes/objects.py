"""Pieces that workloads have in common. Every pod meets the restricted Pod Security profile."""

import json
from collections.abc import Mapping, Sequence

from chandlery.adapters.kube.builtin import JOB, POD, SECRET, SERVICE, opaque_secret
from chandlery.adapters.s3 import S3_ACCESS_KEY_ID, S3_SECRET_ACCESS_KEY
from chandlery.contract.meta import Json, get_path
from chandlery.contract.names import Label, digest
from chandlery.controller.planes.kubernetes.instance_spec import (
    BucketFolder,
    InstanceSpec,
)
from chandlery.controller.planes.kubernetes.live_objects import (
    LiveObjects,
    get_condition,
    is_condition_true,
    list_container_statuses,
)

RCLONE_IMAGE = "rclone/rclone:1.71"
WORK_DIR = "/work"
"""In every container of a job: an empty folder that they share."""
RESTRICTED_SECURITY_CONTEXT = {
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "runAsNonRoot": True,
    "seccompProfile": {"type": "RuntimeDefault"},
}
SMALL_RESOURCES = {"requests": {"cpu": "50m", "memory": "64Mi"}, "limits": {"memory": "512Mi"}}
_JOB_ATTEMPTS = 3


def pod_security_context(user: int) -> Json:
    return {
        "runAsNonRoot": True,
        "runAsUser": user,
        "runAsGroup": user,
        "fsGroup": user,
        "fsGroupChangePolicy": "OnRootMismatch",
        "seccompProfile": {"type": "RuntimeDefault"},
    }


def ephemeral_volume(instance: InstanceSpec, name: str) -> Json:
    """Returns a volume as large as a member's, which is deleted with its pod."""
    template = {"spec": volume_claim_spec(instance)}
    return {"name": name, "ephemeral": {"volumeClaimTemplate": template}}


def same_node_affinity(labels: Mapping[str, str]) -> Json:
    """Returns the affinity that puts a pod on the node of the pod with these labels."""
    term = {"labelSelector": {"matchLabels": labels}, "topologyKey": "kubernetes.io/hostname"}
    return {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}


def pod_anti_affinity(labels: Mapping[str, str]) -> Json:
    """Returns the affinity that puts each pod with these labels on a separate node."""
    term = {"labelSelector": {"matchLabels": dict(labels)}, "topologyKey": "kubernetes.io/hostname"}
    return {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}


def with_part_label(manifest: Json, part: str) -> Json:
    manifest["metadata"]["labels"][Label.PART] = part
    return manifest


def fingerprint(value: object) -> str:
    return digest(json.dumps(value, sort_keys=True, default=str))


def build_secret(
    instance: InstanceSpec,
    name: str,
    values: Mapping[str, str],
    labels: Mapping[str, str] | None = None,
    type_: str = "Opaque",
) -> Json:
    metadata, data = {"labels": dict(labels or {})}, opaque_secret({}, dict(values))["data"]
    return instance.build_manifest(SECRET, name, metadata, type=type_, data=data)


def build_service(
    instance: InstanceSpec,
    name: str,
    selector: Mapping[str, str],
    ports: Mapping[int, int | str],
    **spec_fields: object,
) -> Json:
    """Builds a Service. `ports` maps its ports to the pods' ports."""
    listed = [
        {"name": f"tcp-{port}", "protocol": "TCP", "port": port, "targetPort": target}
        for port, target in ports.items()
    ]
    spec = {"selector": dict(selector), "ports": listed, **spec_fields}
    return instance.build_manifest(SERVICE, name, spec=spec)


def secret_key_ref(name: str, key: str) -> Json:
    return {"secretKeyRef": {"name": name, "key": key}}


def access_key_refs(store: BucketFolder) -> list[Json]:
    """Returns references to the store's key ID and to its secret key."""
    return [secret_key_ref(store.secret, key) for key in (S3_ACCESS_KEY_ID, S3_SECRET_ACCESS_KEY)]


def build_container(
    name: str,
    image: str,
    command: Sequence[str],
    environment: Mapping[str, str | Json] | None = None,
    mounts: Mapping[str, str] | None = None,
    **fields: object,
) -> Json:
    """Builds a restricted container. `mounts` maps volume names to paths."""
    variables = [
        {"name": key, "value": _escape_dollars(value)}
        if isinstance(value, str)
        else {"name": key, "valueFrom": value}
        for key, value in (environment or {}).items()
    ]
    return {
        "name": name,
        "image": image,
        "command": [_escape_dollars(argument) for argument in command],
        "env": variables,
        "volumeMounts": [{"name": key, "mountPath": path} for key, path in (mounts or {}).items()],
        "securityContext": RESTRICTED_SECURITY_CONTEXT,
        "resources": SMALL_RESOURCES,
        "terminationMessagePolicy": "FallbackToLogsOnError",
        **fields,
    }


def _escape_dollars(text: str) -> str:
    """The kubelet expands $(NAME), and turns $$ into $."""
    return text.replace("$", "$$")


def upload_container(store: BucketFolder, folder: str) -> Json:
    """Copies `WORK_DIR` to that folder of the store, comparing checksums."""
    return _rclone_container("upload", store, WORK_DIR, f":s3:{store.bucket}/{folder}")


def download_container(store: BucketFolder, folder: str) -> Json:
    return _rclone_container("download", store, f":s3:{store.bucket}/{folder}", WORK_DIR)


def _rclone_container(name: str, store: BucketFolder, source: str, target: str) -> Json:
    key_id, secret_key = access_key_refs(store)
    environment: dict[str, str | Json] = {
        "RCLONE_CONFIG": "/dev/null",
        "RCLONE_S3_PROVIDER": "Other",
        "RCLONE_S3_ENDPOINT": store.endpoint,
        "RCLONE_S3_REGION": store.region,
        "RCLONE_S3_NO_CHECK_BUCKET": "true",
        "RCLONE_S3_ACCESS_KEY_ID": key_id,
        "RCLONE_S3_SECRET_ACCESS_KEY": secret_key,
    }
    command = ["rclone", "copy", "--exclude", "/lost+found/**", source, target]
    return build_container(name, RCLONE_IMAGE, command, environment)


def build_job(
    instance: InstanceSpec,
    name: str,
    steps: Sequence[Json],
    *,
    user: int,
    volumes: Sequence[Json] = (),
    large_work_volume: bool = False,
    **pod_fields: object,
) -> Json:
    """Runs the containers in turn. A Job cannot be changed, so `name` must change when it would.

    With `large_work_volume`, `WORK_DIR` is an ephemeral volume as large as a member's.
    """
    empty = {"name": "work", "emptyDir": {}}
    work = ephemeral_volume(instance, "work") if large_work_volume else empty
    mounted = [
        step | {"volumeMounts": [*step["volumeMounts"], {"name": "work", "mountPath": WORK_DIR}]}
        for step in steps
    ]
    pod = {
        "restartPolicy": "Never",
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "securityContext": pod_security_context(user),
        "initContainers": mounted[:-1],
        "containers": mounted[-1:],
        "volumes": [work, *volumes],
        **pod_fields,
    }
    # No Service or count of members may take the pod for one of the engine's.
    template = {"metadata": {"labels": instance.labels | {Label.PART: "job"}}, "spec": pod}
    spec = {"backoffLimit": _JOB_ATTEMPTS - 1, "template": template}
    return instance.build_manifest(JOB, name, spec=spec)


def volume_claim_spec(instance: InstanceSpec, size: str = "") -> Json:
    return {
        "accessModes": ["ReadWriteOnce"],
        "storageClassName": instance.configuration.storage_class,
        "resources": {"requests": {"storage": size or instance.configuration.storage}},
    }


def is_job_complete(live: LiveObjects, name: str) -> bool:
    return is_condition_true(live.get(JOB, name), "Complete")


def job_failure_message(live: LiveObjects, name: str) -> str:
    """Returns the Job's last log line, once it has given up."""
    job = live.get(JOB, name)
    if not is_condition_true(job, "Failed"):
        return ""
    for pod in live.all(POD, {"batch.kubernetes.io/job-name": name}):
        for status in list_container_statuses(pod):
            ended = get_path(status, "state.terminated") or {}
            if ended.get("exitCode") and ended.get("message", "").strip():
                return str(ended["message"]).strip().rpartition("\n")[2][:300]
    return str(get_condition(job, "Failed").get("message") or "The job failed.")
