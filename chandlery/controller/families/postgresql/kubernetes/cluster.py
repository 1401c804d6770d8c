"""Builds the CloudNativePG Cluster, with its ObjectStores and ScheduledBackup."""

from chandlery.contract.meta import Json
from chandlery.controller.families.postgresql.kubernetes import barman, names, roles, tuning
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec


def build_manifests(instance: InstanceSpec) -> list[Json]:
    spec, stores = _cluster_spec(instance), []
    if instance.origin:
        origin = f"{instance.name}-origin"
        stores.append(barman.build_object_store(instance, origin, instance.origin.store))
        plugin = barman.origin_plugin_config(origin, instance.origin.backup)
        spec["externalClusters"] = [{"name": "origin", "plugin": plugin}]
    # From its first start, also while it is restored: adding the plugin restarts every member.
    if instance.store and not instance.retained and instance.wants_backups:
        stores.append(barman.build_object_store(instance, instance.name, instance.store))
        archiver = barman.plugin_config(instance.name, barman.server_name(instance.data_id))
        spec["plugins"] = [archiver | {"isWALArchiver": True}]
    annotations = {names.HIBERNATION: "on" if instance.configuration.hibernated else "off"}
    cluster = instance.build_manifest(
        names.CLUSTER, instance.name, {"annotations": annotations}, spec=spec
    )
    policy = instance.active_backup_policy
    cron = policy.schedule if policy and not instance.tenants_blocked else None
    return [*stores, cluster, *([barman.build_scheduled_backup(instance, cron)] if cron else [])]


def _cluster_spec(instance: InstanceSpec) -> Json:
    postgresql: Json = {
        "parameters": tuning.build_parameters(instance.configuration),
        "pg_hba": ["hostnossl all all all reject"],
    }
    topology = instance.engine.plan.topology
    if standbys := min(topology.synchronous_standbys, instance.member_count - 1):
        postgresql["synchronous"] = {
            "method": "any",
            "number": standbys,
            "dataDurability": "required",
            "failoverQuorum": True,
        }
    return {
        "instances": instance.member_count,
        "imageName": names.postgres_image(instance),
        "inheritedMetadata": {"labels": instance.labels},
        "resources": instance.resources,
        "storage": {
            "size": instance.configuration.storage,
            "storageClass": instance.configuration.storage_class,
        },
        "affinity": {"podAntiAffinityType": "required", "topologyKey": "kubernetes.io/hostname"},
        # A PodDisruptionBudget would keep a lone member's node from ever being drained.
        "enablePDB": instance.member_count > 1,
        "primaryUpdateStrategy": "unsupervised",
        "primaryUpdateMethod": "switchover",
        "enableSuperuserAccess": False,
        "certificates": {
            "serverTLSSecret": instance.tls_secret,
            "serverCASecret": instance.tls_secret,
        },
        "postgresql": postgresql,
        "managed": {"roles": roles.managed_roles(instance)},
        "bootstrap": _bootstrap_spec(instance),
    }


def _bootstrap_spec(instance: InstanceSpec) -> Json:
    parameters, origin = instance.configuration.parameters, instance.origin
    # The operator makes whichever of the two a restored copy lacks, before we could rename them.
    initial = origin.backup.parameters if origin and not instance.is_serving else parameters
    application = {"database": initial["database"], "owner": initial["owner"]}
    if initial["owner"] == parameters["owner"]:
        application["secret"] = {"name": roles.secret_name(instance, parameters["owner"])}
    if origin is None:
        return {"initdb": application | {"dataChecksums": True}}
    time = origin.target_time
    stop = {"targetTime": time.isoformat()} if time else {"targetImmediate": True}
    # With no point to stop at, a drill replays the whole archive.
    target = {"backupID": origin.backup.id, **({} if instance.is_drill else stop)}
    return {"recovery": application | {"source": "origin", "recoveryTarget": target}}
