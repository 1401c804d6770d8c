"""What the operator, the pods and our checks say of one Cluster."""

from chandlery.adapters.kube.builtin import JOB, VOLUME_CLAIM
from chandlery.contract.kinds.service_status import Member
from chandlery.contract.meta import Json, value_at
from chandlery.contract.rules.plans import major_of
from chandlery.controller.families.postgresql.kubernetes import checks, fronts, names, roles, upkeep
from chandlery.controller.planes.kubernetes import evidence, objects
from chandlery.controller.planes.kubernetes.live import Live, condition, holds, name_of
from chandlery.controller.planes.kubernetes.site import Site
from chandlery.controller.planes.kubernetes.workload import Sight

_HEALTHY = "Cluster in healthy state"
_NO_SPACE = "Not enough disk space"
_UNRECOVERABLE = "Cluster is unrecoverable and needs manual intervention"
_MAKING_DATA = ("initdb", "full-recovery", "major-upgrade")


def observe(site: Site, live: Live) -> Sight:
    cluster, pods = live.get(names.CLUSTER, site.name), live.pods(names.members_of(site))
    members = [_member(site, cluster, each) for each in pods]
    serving = any(each.ready and each.role == "primary" for each in members)
    archiving = condition(cluster, "ContinuousArchiving")
    failing = site.active_backup_policy and serving and archiving.get("status") == "False"
    return Sight(
        members=members,
        serving=serving,
        pending_message=_missing(site, live, cluster, pods),
        logins_applied=serving
        and roles.have_passwords(site, live, cluster)
        and objects.job_done(live, name_of(checks.logins(site))),
        endpoints={key: each for key, each in fronts.addresses(site, live).items() if each},
        failure=_failure(site, live, cluster),
        archive_problem=f"Archiving fails: {archiving.get('message', '')}" if failing else None,
        unlogged_tables=upkeep.unlogged_tables(site, live),
        upgraded=str(value_at(cluster, "status.pgDataImageInfo.majorVersion"))
        == major_of(site.release),
    )


def _member(site: Site, cluster: Json, pod: Json) -> Member:
    role, ready = "replica", holds(pod, "Ready")
    status = cluster.get("status", {})
    if name_of(pod) == status.get("currentPrimary"):
        # While they differ, it is being demoted.
        role, ready = "primary", ready and status.get("targetPrimary") == name_of(pod)
    elif ready and site.engine.plan.topology.synchronous_standbys:
        role = "synchronous"  # Any of them may make up the quorum.
    return Member(
        name=name_of(pod), role=role, ready=ready, state="running" if ready else "starting"
    )


def _missing(site: Site, live: Live, cluster: Json, pods: list[Json]) -> str:
    if site.configuration.hibernated:
        return "" if holds(cluster, names.HIBERNATION) and not pods else "Stopping its members."
    phase = value_at(cluster, "status.phase")
    if phase == _NO_SPACE:
        return f"{phase}."
    if lacking := evidence.of_pods(
        site, pods, site.member_count, names.CONTAINER, names.image_of(site)
    ):
        return lacking if pods or not phase else f"{phase}."
    if phase != _HEALTHY:
        return f"{phase or 'Waiting for the operator'}."
    if not objects.job_done(live, name_of(checks.settings(site))):
        return "Waiting for its settings to take effect."
    if not objects.job_done(live, name_of(upkeep.first(site))):
        return "Updating its privileges and extensions."
    if (replayed := checks.replayed(site)) and not objects.job_done(live, name_of(replayed)):
        return "Checking how far the archive was replayed."
    claims = live.all(VOLUME_CLAIM, {names.CLUSTER_LABEL: site.name})
    return evidence.of_volumes(site, claims) or fronts.missing(site, live)


def _failure(site: Site, live: Live, cluster: Json) -> str:
    for job in live.all(JOB, {names.CLUSTER_LABEL: site.name}):
        making = job["metadata"]["labels"].get("cnpg.io/jobRole") in _MAKING_DATA
        if making and (words := objects.job_failure(live, name_of(job))):
            return words
    if (replayed := checks.replayed(site)) and (
        words := objects.job_failure(live, name_of(replayed))
    ):
        return words
    if value_at(cluster, "status.phase") == _UNRECOVERABLE:
        return str(value_at(cluster, "status.phaseReason") or _UNRECOVERABLE)
    return ""
