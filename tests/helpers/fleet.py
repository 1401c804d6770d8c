"""Builds services and related objects with realistic statuses, to fill the mirror with."""

from datetime import timedelta

from chandlery.contract.kinds.service_status import (
    BackupSummary,
    Drill,
    Member,
    ServiceCondition,
    ServiceCredential,
    ServiceEndpoint,
    ServicePhase,
)
from chandlery.contract.meta import utc_now
from tests.helpers import catalog, manifests


def service(name="orders", namespace="acme-shop", port=25432, **more):
    managed = catalog.running_service(name, namespace=namespace, **more)
    status, count = managed.status, managed.status.effective_configuration.instances
    status.phase_since, status.last_observed_at = utc_now() - timedelta(days=3), utc_now()
    status.last_backup = BackupSummary(name="nightly", completed_at=utc_now() - timedelta(hours=9))
    status.last_proven = Drill(
        backup="nightly",
        started_at=utc_now() - timedelta(hours=6, seconds=42),
        completed_at=utc_now() - timedelta(hours=6),
    )
    status.credentials = [ServiceCredential(role="owner", username="app", version=1)]
    status.engine_details, status.topology.primary = (
        {"readyInstances": str(count), "engineUID": managed.uid},
        f"{name}-1",
    )
    managed.set_condition(ServiceCondition.BACKUP_READY, True, "Ready", "Backups can be taken.")
    status.topology.members = [
        Member(name=f"{name}-1", role="primary", ready=True, state="serving"),
        *(
            Member(name=f"{name}-{n}", role="replica", ready=True, state="streaming", lag_bytes=0)
            for n in range(2, count + 1)
        ),
    ]
    endpoint = {
        "name": "read-write",
        "addresses": [{"host": "localhost", "port": port}],
        "tls": {"negotiation": "postgres", "caCertificate": "PEM"},
        "verification": "Verified",
        "lastProbe": {"message": ""},
    }
    status.endpoints = [ServiceEndpoint.model_validate(endpoint)]
    return managed


def with_problem(managed, phase, condition, reason, message):
    managed.set_phase(ServicePhase(phase))
    managed.set_condition(ServiceCondition(condition), condition == "Frozen", reason, message)
    managed.set_condition(ServiceCondition.READY, False, reason, message)
    return managed


def degraded(managed):
    down = managed.status.topology.members[-1]
    down.ready, down.state, down.lag_bytes = False, "starting", None
    managed.status.engine_details = {"readyInstances": "2"}
    return with_problem(
        managed,
        "Degraded",
        "EngineReady",
        "MembersNotReady",
        f"Serving, but {down.name} is starting.",
    )


def request(of, instances=4, annotations=None, *, name=None, type_="Scale", hours_ago=1, **status):
    """Builds an operation, by default awaiting approval. Its UID equals its name."""
    parameters = {"instances": instances} if type_ == "Scale" else {}
    manifest = manifests.operation(of.manifest(), type_, annotations, parameters=parameters)
    name, at = (
        name or manifest["metadata"]["name"],
        (utc_now() - timedelta(hours=hours_ago)).isoformat(),
    )
    manifest["metadata"] |= {"name": name, "uid": name, "creationTimestamp": at}
    waiting = {
        "phase": "AwaitingApproval",
        "phaseSince": at,
        "risk": "Low",
        "message": "Waiting for its turn.",
    }
    return catalog.stored(manifest, **waiting | status)


def backup(of, hours_ago=9, *, until_hours_ago=None, name=None):
    """Builds a backup whose recovery window ends now, or `until_hours_ago`."""
    name, ended = name or manifests.unique("backup"), utc_now() - timedelta(hours=hours_ago)
    latest = utc_now() - timedelta(hours=until_hours_ago or 0)
    spec = {
        "serviceRef": {"name": of.name},
        "serviceUID": of.uid,
        "origin": "Scheduled",
        "backupName": name,
        "planName": of.spec.plan_ref.name,
        "dataPlane": "local",
    }
    window = {
        "earliest": (ended + timedelta(seconds=1)).isoformat(),
        "latest": latest.isoformat(),
        "open": until_hours_ago is None,
    }
    metadata = {"name": name, "namespace": of.namespace, "creationTimestamp": ended.isoformat()}
    return catalog.stored(
        {"apiVersion": manifests.API, "kind": "ServiceBackup", "metadata": metadata, "spec": spec},
        backup={
            "phase": "Completed",
            "id": name,
            "sizeBytes": 2**25,
            "completedAt": ended.isoformat(),
            "recoveryWindow": window,
        },
        recovery={
            "family": "postgresql",
            "format": "plain",
            "retainUntil": (ended + timedelta(days=14)).isoformat(),
            "source": of.status.effective_configuration.to_json(),
        },
    )


def deleted_service(deleted):
    address = {"host": "localhost", "port": 25440}
    spec = {
        "serviceRef": {"name": deleted.name},
        "serviceUID": deleted.uid,
        "family": "postgresql",
        "planName": deleted.spec.plan_ref.name,
        "dataPlane": "local",
        "engine": {"storageClass": "local", "storageBytes": 60 * 2**30, "addresses": [address]},
    }
    metadata = {"name": deleted.name, "namespace": deleted.namespace}
    return catalog.stored(
        {
            "apiVersion": manifests.OWN_API,
            "kind": "DeletedService",
            "metadata": metadata,
            "spec": spec,
        }
    )


def access_objects(of):
    """Builds a user, two bindings and a credential policy for a service."""

    def ready(manifest, reason, **status):
        condition = {"type": "Ready", "status": "True", "reason": reason, "observedGeneration": 1}
        return catalog.stored(manifest, conditions=[condition], **status)

    service, due = of.manifest(), (utc_now() + timedelta(days=12)).isoformat()
    use = {
        "workload": {"name": "storefront", "env": [{"name": "DATABASE_URL", "key": "uri"}]},
        "secretTransforms": [{"renameKey": {"from": "dbname", "to": "database"}}],
    }
    return [
        ready(manifests.user(service, "reports", name="reports"), "CredentialDelivered"),
        ready(manifests.binding(service, name="shop-api"), "CredentialDelivered"),
        ready(manifests.binding(service, name="storefront", **use), "CredentialDelivered"),
        ready(manifests.policy(service, "monthly", role="owner"), "Scheduled", nextRotationAt=due),
    ]
