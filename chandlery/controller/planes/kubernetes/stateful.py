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


def pod_names(site: InstanceSpec) -> list[str]:
    return [f"{site.name}-{ordinal}" for ordinal in range(site.member_count)]


def build_volume_claims(site: InstanceSpec) -> list[Json]:
    """Made here and not by the StatefulSet, so that they can be filled first and grown later."""
    return [
        site.build_manifest(
            VOLUME_CLAIM, f"{DATA_VOLUME}-{each}", spec=objects.volume_claim_spec(site)
        )
        for each in pod_names(site)
    ]


def first_member_volume(site: InstanceSpec) -> Json:
    return {
        "name": DATA_VOLUME,
        "persistentVolumeClaim": {"claimName": f"{DATA_VOLUME}-{site.name}-0"},
    }


def secret_volume(name: str, secret: str) -> Json:
    return {"name": name, "secret": {"secretName": secret, "defaultMode": 0o440}}


def build_stateful_set(
    site: InstanceSpec,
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
        "serviceName": site.name,
        "replicas": 0 if stopped else site.member_count,
        # In order, a pod that never gets ready would hold up the change that mends it.
        "podManagementPolicy": "Parallel",
        "selector": {"matchLabels": site.selector},
        "template": {"metadata": {"labels": site.labels, "annotations": annotations}, "spec": pod},
    }
    if site.member_count == 1:
        # From a template, a lost volume would be made anew, and the engine would start empty.
        pod["volumes"] = [*volumes, first_member_volume(site)]
    else:
        pod["affinity"] = objects.pod_anti_affinity(site.selector)
        template = {
            "metadata": {"name": DATA_VOLUME, "labels": site.labels},
            "spec": objects.volume_claim_spec(site),
        }
        spec |= {"volumeClaimTemplates": [template], "minReadySeconds": 10}
    return site.build_manifest(STATEFUL_SET, site.name, spec=spec)


def build_headless_service(site: InstanceSpec, ports: dict[int, int]) -> Json:
    return objects.build_service(site, site.name, site.selector, ports, clusterIP="None")


def check_rollout(
    site: InstanceSpec, live: LiveObjects, container: str, image: str, *, stopped: bool
) -> str:
    if stopped:
        left = live.all(POD, site.selector)
        return f"Waiting for {name_of(left[0])} to stop." if left else ""
    return readiness.check_pods(
        site, live.pods(site.selector), site.member_count, container, image
    ) or readiness.check_volumes(site, live.all(VOLUME_CLAIM, site.selector))


def backup_job_name(site: InstanceSpec, backup: str) -> str:
    return f"{site.name_prefix}-backup-{digest(backup)}"


def poll_backup(site: InstanceSpec, backup: str, live: LiveObjects) -> CompletedBackup | None:
    name = backup_job_name(site, backup)
    if failure := objects.job_failure_message(live, name):
        raise DriverError(failure)
    return CompletedBackup() if objects.is_job_complete(live, name) else None


def restore_job_name(site: InstanceSpec) -> str:
    return f"{site.name}-load"


def observe_restore(site: InstanceSpec, live: LiveObjects) -> ObservedState:
    """A copy that is being restored is a Job alone. Its logins come when it first starts."""
    name = restore_job_name(site)
    done = objects.is_job_complete(live, name)
    return ObservedState(
        serving=done,
        logins_applied=done,
        pending_message="" if done else "Loading the backup.",
        failure=objects.job_failure_message(live, name),
    )
