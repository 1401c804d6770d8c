"""Derives a Cluster's observed state from its status, its pods and our Jobs."""

from chandlery.adapters.kube.builtin import JOB, VOLUME_CLAIM
from chandlery.contract.kinds.service_status import Member
from chandlery.contract.meta import Json, get_path
from chandlery.contract.rules.plans import major_version
from chandlery.controller.families.postgresql.kubernetes import (
    endpoints,
    maintenance,
    names,
    roles,
    sql_jobs,
)
from chandlery.controller.planes.kubernetes import objects, readiness
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec
from chandlery.controller.planes.kubernetes.live_objects import (
    LiveObjects,
    get_condition,
    is_condition_true,
    name_of,
)
from chandlery.controller.planes.kubernetes.workload import ObservedState

_HEALTHY_PHASE = "Cluster in healthy state"
_NO_SPACE_PHASE = "Not enough disk space"
_UNRECOVERABLE_PHASE = "Cluster is unrecoverable and needs manual intervention"
_DATA_JOB_ROLES = ("initdb", "full-recovery", "major-upgrade")


def observe(instance: InstanceSpec, live: LiveObjects) -> ObservedState:
    cluster = live.get(names.CLUSTER, instance.name)
    pods = live.pods(names.member_selector(instance))
    members = [_observe_member(instance, cluster, pod) for pod in pods]
    serving = any(member.ready and member.role == "primary" for member in members)
    archiving = get_condition(cluster, "ContinuousArchiving")
    failing = instance.active_backup_policy and serving and archiving.get("status") == "False"
    return ObservedState(
        members=members,
        serving=serving,
        pending_message=_describe_pending(instance, live, cluster, pods),
        logins_applied=serving
        and roles.are_passwords_applied(instance, live, cluster)
        and objects.is_job_complete(live, name_of(sql_jobs.logins_job(instance))),
        endpoints={
            key: value for key, value in endpoints.get_addresses(instance, live).items() if value
        },
        failure=_find_failure(instance, live, cluster),
        archive_problem=f"Archiving fails: {archiving.get('message', '')}" if failing else None,
        unlogged_tables=maintenance.read_unlogged_tables(instance, live),
        upgraded=str(get_path(cluster, "status.pgDataImageInfo.majorVersion"))
        == major_version(instance.release),
    )


def _observe_member(instance: InstanceSpec, cluster: Json, pod: Json) -> Member:
    role, ready = "replica", is_condition_true(pod, "Ready")
    status = cluster.get("status", {})
    if name_of(pod) == status.get("currentPrimary"):
        # While the target is another pod, this one is being demoted.
        role, ready = "primary", ready and status.get("targetPrimary") == name_of(pod)
    elif ready and instance.engine.plan.topology.synchronous_standbys:
        role = "synchronous"  # Any of them may make up the quorum.
    state = "running" if ready else "starting"
    return Member(name=name_of(pod), role=role, ready=ready, state=state)


def _describe_pending(
    instance: InstanceSpec, live: LiveObjects, cluster: Json, pods: list[Json]
) -> str:
    if instance.configuration.hibernated:
        stopped = is_condition_true(cluster, names.HIBERNATION) and not pods
        return "" if stopped else "Stopping the members."
    phase = get_path(cluster, "status.phase")
    if phase == _NO_SPACE_PHASE:
        return f"{phase}."
    if problem := readiness.check_pods(
        instance, pods, instance.member_count, names.CONTAINER, names.postgres_image(instance)
    ):
        return problem if pods or not phase else f"{phase}."
    if phase != _HEALTHY_PHASE:
        return f"{phase or 'Waiting for the operator'}."
    if not objects.is_job_complete(live, name_of(sql_jobs.settings_check_job(instance))):
        return "Waiting for the settings to take effect."
    if not objects.is_job_complete(live, name_of(maintenance.initial_job(instance))):
        return "Updating privileges and extensions."
    replay_job = sql_jobs.replay_check_job(instance)
    if replay_job and not objects.is_job_complete(live, name_of(replay_job)):
        return "Checking how far the archive was replayed."
    claims = live.all(VOLUME_CLAIM, {names.CLUSTER_LABEL: instance.name})
    return readiness.check_volumes(instance, claims) or endpoints.check_ready(instance, live)


def _find_failure(instance: InstanceSpec, live: LiveObjects, cluster: Json) -> str:
    for job in live.all(JOB, {names.CLUSTER_LABEL: instance.name}):
        creates_data = job["metadata"]["labels"].get("cnpg.io/jobRole") in _DATA_JOB_ROLES
        if creates_data and (message := objects.job_failure_message(live, name_of(job))):
            return message
    replay_job = sql_jobs.replay_check_job(instance)
    if replay_job and (message := objects.job_failure_message(live, name_of(replay_job))):
        return message
    if get_path(cluster, "status.phase") == _UNRECOVERABLE_PHASE:
        return str(get_path(cluster, "status.phaseReason") or _UNRECOVERABLE_PHASE)
    return ""
