"""What the operator, the pods and our checks say of one Cluster."""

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


def observe(site: InstanceSpec, live: LiveObjects) -> ObservedState:
    cluster, pods = live.get(names.CLUSTER, site.name), live.pods(names.member_selector(site))
    members = [_observe_member(site, cluster, each) for each in pods]
    serving = any(each.ready and each.role == "primary" for each in members)
    archiving = get_condition(cluster, "ContinuousArchiving")
    failing = site.active_backup_policy and serving and archiving.get("status") == "False"
    return ObservedState(
        members=members,
        serving=serving,
        pending_message=_describe_pending(site, live, cluster, pods),
        logins_applied=serving
        and roles.are_passwords_applied(site, live, cluster)
        and objects.is_job_complete(live, name_of(sql_jobs.logins_job(site))),
        endpoints={key: each for key, each in endpoints.get_addresses(site, live).items() if each},
        failure=_find_failure(site, live, cluster),
        archive_problem=f"Archiving fails: {archiving.get('message', '')}" if failing else None,
        unlogged_tables=maintenance.read_unlogged_tables(site, live),
        upgraded=str(get_path(cluster, "status.pgDataImageInfo.majorVersion"))
        == major_version(site.release),
    )


def _observe_member(site: InstanceSpec, cluster: Json, pod: Json) -> Member:
    role, ready = "replica", is_condition_true(pod, "Ready")
    status = cluster.get("status", {})
    if name_of(pod) == status.get("currentPrimary"):
        # While they differ, it is being demoted.
        role, ready = "primary", ready and status.get("targetPrimary") == name_of(pod)
    elif ready and site.engine.plan.topology.synchronous_standbys:
        role = "synchronous"  # Any of them may make up the quorum.
    return Member(
        name=name_of(pod), role=role, ready=ready, state="running" if ready else "starting"
    )


def _describe_pending(
    site: InstanceSpec, live: LiveObjects, cluster: Json, pods: list[Json]
) -> str:
    if site.configuration.hibernated:
        return (
            ""
            if is_condition_true(cluster, names.HIBERNATION) and not pods
            else "Stopping its members."
        )
    phase = get_path(cluster, "status.phase")
    if phase == _NO_SPACE_PHASE:
        return f"{phase}."
    if lacking := readiness.check_pods(
        site, pods, site.member_count, names.CONTAINER, names.postgres_image(site)
    ):
        return lacking if pods or not phase else f"{phase}."
    if phase != _HEALTHY_PHASE:
        return f"{phase or 'Waiting for the operator'}."
    if not objects.is_job_complete(live, name_of(sql_jobs.settings_check_job(site))):
        return "Waiting for its settings to take effect."
    if not objects.is_job_complete(live, name_of(maintenance.initial_job(site))):
        return "Updating its privileges and extensions."
    if (replayed := sql_jobs.replay_check_job(site)) and not objects.is_job_complete(
        live, name_of(replayed)
    ):
        return "Checking how far the archive was replayed."
    claims = live.all(VOLUME_CLAIM, {names.CLUSTER_LABEL: site.name})
    return readiness.check_volumes(site, claims) or endpoints.check_ready(site, live)


def _find_failure(site: InstanceSpec, live: LiveObjects, cluster: Json) -> str:
    for job in live.all(JOB, {names.CLUSTER_LABEL: site.name}):
        making = job["metadata"]["labels"].get("cnpg.io/jobRole") in _DATA_JOB_ROLES
        if making and (words := objects.job_failure_message(live, name_of(job))):
            return words
    if (replayed := sql_jobs.replay_check_job(site)) and (
        words := objects.job_failure_message(live, name_of(replayed))
    ):
        return words
    if get_path(cluster, "status.phase") == _UNRECOVERABLE_PHASE:
        return str(get_path(cluster, "status.phaseReason") or _UNRECOVERABLE_PHASE)
    return ""
