"""For engines that have no operator: a StatefulSet of our own, and its volumes."""

from collections.abc import Sequence

from chandlery.adapters.kube.builtin import POD, STATEFUL_SET, VOLUME_CLAIM
from chandlery.contract.meta import Json
from chandlery.contract.names import digest
from chandlery.controller.planes.interface import DriverError
from chandlery.controller.planes.kubernetes import objects, readiness
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec
from chandlery.controller.planes.kubernetes.live_objects import LiveObjects, name_of
from chandlery.controller.planes.kubernetes.workload import CompletedBackup, ObservedState

DATA_VOLUME = "data"
"""The name of a member's volume in its pod."""


def pod_names(instance: InstanceSpec) -> list[str]:
    return [f"{instance.name}-{ordinal}" for ordinal in range(instance.member_count)]


def build_volume_claims(instance: InstanceSpec) -> list[Json]:
    """Builds the claims ahead of the StatefulSet, so they can be filled first and grown later."""
    names = (f"{DATA_VOLUME}-{pod}" for pod in pod_names(instance))
    return [
        instance.build_manifest(VOLUME_CLAIM, name, spec=objects.volume_claim_spec(instance))
        for name in names
    ]


def first_member_volume(instance: InstanceSpec) -> Json:
    claim = {"claimName": f"{DATA_VOLUME}-{instance.name}-0"}
    return {"name": DATA_VOLUME, "persistentVolumeClaim": claim}


def secret_volume(name: str, secret: str) -> Json:
    return {"name": name, "secret": {"secretName": secret, "defaultMode": 0o440}}


def build_stateful_set(
    instance: InstanceSpec,
    containers: Sequence[Json],
    volumes: Sequence[Json],
    *,
    user: int,
    annotations: dict[str, str],
    stopped: bool,
    **pod_fields: object,
) -> Json:
    pod = {
        "automountServiceAccountToken": False,
        "enableServiceLinks": False,
        "securityContext": objects.pod_security_context(user),
        "containers": list(containers),
        "volumes": list(volumes),
        **pod_fields,
    }
    spec: Json = {
        "serviceName": instance.name,
        "replicas": 0 if stopped else instance.member_count,
        # With OrderedReady, a pod that never gets ready would block the change that fixes it.
        "podManagementPolicy": "Parallel",
        "selector": {"matchLabels": instance.selector},
        "template": {
            "metadata": {"labels": instance.labels, "annotations": annotations},
            "spec": pod,
        },
    }
    if instance.member_count == 1:
        # From a template, a lost volume would be recreated, and the engine would start empty.
        pod["volumes"] = [*volumes, first_member_volume(instance)]
    else:
        pod["affinity"] = objects.pod_anti_affinity(instance.selector)
        template = {
            "metadata": {"name": DATA_VOLUME, "labels": instance.labels},
            "spec": objects.volume_claim_spec(instance),
        }
        spec |= {"volumeClaimTemplates": [template], "minReadySeconds": 10}
    return instance.build_manifest(STATEFUL_SET, instance.name, spec=spec)


def build_headless_service(instance: InstanceSpec, ports: dict[int, int]) -> Json:
    return objects.build_service(
        instance, instance.name, instance.selector, ports, clusterIP="None"
    )


def check_rollout(
    instance: InstanceSpec, live: LiveObjects, container: str, image: str, *, stopped: bool
) -> str:
    if stopped:
        left = live.all(POD, instance.selector)
        return f"Waiting for {name_of(left[0])} to stop." if left else ""
    return readiness.check_pods(
        instance, live.pods(instance.selector), instance.member_count, container, image
    ) or readiness.check_volumes(instance, live.all(VOLUME_CLAIM, instance.selector))


def backup_job_name(instance: InstanceSpec, backup: str) -> str:
    return f"{instance.name_prefix}-backup-{digest(backup)}"


def poll_backup_job(live: LiveObjects, job: str) -> CompletedBackup | None:
    """Returns None while the Job runs, and raises `DriverError` if it has failed."""
    if failure := objects.job_failure_message(live, job):
        raise DriverError(failure)
    return CompletedBackup() if objects.is_job_complete(live, job) else None


def restore_job_name(instance: InstanceSpec) -> str:
    return f"{instance.name}-load"


def observe_restore(instance: InstanceSpec, live: LiveObjects) -> ObservedState:
    """Observes a restoring copy, which is only a Job. Its logins come at first start."""
    name = restore_job_name(instance)
    done = objects.is_job_complete(live, name)
    return ObservedState(
        serving=done,
        logins_applied=done,
        pending_message="" if done else "Loading the backup.",
        failure=objects.job_failure_message(live, name),
    )
