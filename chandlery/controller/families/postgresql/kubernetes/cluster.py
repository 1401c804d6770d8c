"""The Cluster, and the stores that it names."""

from chandlery.contract.meta import Json
from chandlery.controller.families.postgresql.kubernetes import barman, names, roles, tuning
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec


def build_manifests(site: InstanceSpec) -> list[Json]:
    spec, stores = _cluster_spec(site), []
    if site.origin:
        origin = f"{site.name}-origin"
        stores.append(barman.build_object_store(site, origin, site.origin.store))
        source = {
            "name": "origin",
            "plugin": barman.origin_plugin_config(origin, site.origin.backup),
        }
        spec["externalClusters"] = [source]
    # From its first start, also while it is restored: adding the plugin restarts every member.
    if site.store and not site.retained and site.wants_backups:
        stores.append(barman.build_object_store(site, site.name, site.store))
        archiver = barman.plugin_config(site.name, barman.server_name(site.data_id))
        spec["plugins"] = [archiver | {"isWALArchiver": True}]
    asleep = {names.HIBERNATION: "on" if site.configuration.hibernated else "off"}
    cluster = site.build_manifest(names.CLUSTER, site.name, {"annotations": asleep}, spec=spec)
    cron = (
        site.active_backup_policy.schedule
        if site.active_backup_policy and not site.tenants_blocked
        else None
    )
    return [*stores, cluster, *([barman.build_scheduled_backup(site, cron)] if cron else [])]


def _cluster_spec(site: InstanceSpec) -> Json:
    postgresql: Json = {
        "parameters": tuning.build_parameters(site.configuration),
        "pg_hba": ["hostnossl all all all reject"],
    }
    if waited_for := min(site.engine.plan.topology.synchronous_standbys, site.member_count - 1):
        postgresql["synchronous"] = {
            "method": "any",
            "number": waited_for,
            "dataDurability": "required",
            "failoverQuorum": True,
        }
    return {
        "instances": site.member_count,
        "imageName": names.postgres_image(site),
        "inheritedMetadata": {"labels": site.labels},
        "resources": site.resources,
        "storage": {
            "size": site.configuration.storage,
            "storageClass": site.configuration.storage_class,
        },
        "affinity": {"podAntiAffinityType": "required", "topologyKey": "kubernetes.io/hostname"},
        # A budget would keep a lone member's node from ever being drained.
        "enablePDB": site.member_count > 1,
        "primaryUpdateStrategy": "unsupervised",
        "primaryUpdateMethod": "switchover",
        "enableSuperuserAccess": False,
        "certificates": {"serverTLSSecret": site.tls_secret, "serverCASecret": site.tls_secret},
        "postgresql": postgresql,
        "managed": {"roles": roles.managed_roles(site)},
        "bootstrap": _bootstrap_spec(site),
    }


def _bootstrap_spec(site: InstanceSpec) -> Json:
    own, origin = site.configuration.parameters, site.origin
    # The operator makes whichever of the two a restored copy lacks, before we could rename them.
    named = origin.backup.parameters if origin and not site.is_serving else own
    application = {"database": named["database"], "owner": named["owner"]}
    if named["owner"] == own["owner"]:
        application["secret"] = {"name": roles.secret_name(site, own["owner"])}
    if origin is None:
        return {"initdb": application | {"dataChecksums": True}}
    stop = (
        {"targetTime": origin.target_time.isoformat()}
        if origin.target_time
        else {"targetImmediate": True}
    )
    # With no point to stop at, a drill replays the whole archive.
    target = {"backupID": origin.backup.id, **({} if site.is_drill else stop)}
    return {"recovery": application | {"source": "origin", "recoveryTarget": target}}
