"""Backups and the archive of WAL, as the Barman Cloud plugin takes them and lays them out."""

from collections.abc import Sequence

from cronsim import CronSim

from chandlery.adapters.s3 import Bucket
from chandlery.contract.meta import Json, utc_now
from chandlery.contract.names import digest
from chandlery.controller.families.postgresql.kubernetes import names
from chandlery.controller.families.postgresql.wal import compute_recovery_window, segment_number
from chandlery.controller.planes.interface import DriverError, RecoveryWindow
from chandlery.controller.planes.kubernetes.instance_spec import (
    S3_ACCESS_KEY_ID,
    S3_SECRET_ACCESS_KEY,
    BackupManifest,
    BucketFolder,
    InstanceSpec,
)
from chandlery.controller.planes.kubernetes.live_objects import LiveObjects
from chandlery.controller.planes.kubernetes.workload import CompletedBackup, FolderLister

_SERVER_FACT, _FIRST_WAL_FACT = "server", "firstWal"


def server_name(data_id: str) -> str:
    """Barman's name for one archive. New data must begin an archive of its own."""
    return f"data-{digest(data_id)}"


def build_object_store(site: InstanceSpec, name: str, store: BucketFolder) -> Json:
    keys = {
        "accessKeyId": S3_ACCESS_KEY_ID,
        "secretAccessKey": S3_SECRET_ACCESS_KEY,
        "region": "region",
    }
    configuration = {
        "destinationPath": f"s3://{store.bucket}/{store.root}",
        "endpointURL": store.endpoint,
        "s3Credentials": {use: {"name": store.secret, "key": key} for use, key in keys.items()},
        "wal": {"compression": "gzip"},
        "data": {"compression": "gzip"},
    }
    # Many stores other than Amazon's refuse the checksums that boto3 sends by default.
    checksums = ("AWS_REQUEST_CHECKSUM_CALCULATION", "AWS_RESPONSE_CHECKSUM_VALIDATION")
    sidecar = {"env": [{"name": each, "value": "when_required"} for each in checksums]}
    spec = {"configuration": configuration, "instanceSidecarConfiguration": sidecar}
    return site.build_manifest(names.OBJECT_STORE, name, spec=spec)


def plugin_config(store_name: str, server: str) -> Json:
    parameters = {"barmanObjectName": store_name, "serverName": server}
    return {"name": names.BARMAN_PLUGIN, "parameters": parameters}


def origin_plugin_config(store_name: str, backup: BackupManifest) -> Json:
    return plugin_config(store_name, backup.facts[_SERVER_FACT])


def _backup_spec(site: InstanceSpec) -> Json:
    return {
        "cluster": {"name": site.name},
        "method": "plugin",
        "pluginConfiguration": {"name": names.BARMAN_PLUGIN},
        "target": "primary",
    }


def build_backup(site: InstanceSpec, name: str) -> Json:
    """Just as the schedule makes them: a Backup's spec cannot change."""
    return site.build_manifest(names.BACKUP, name, spec=_backup_spec(site))


def build_scheduled_backup(site: InstanceSpec, cron: str) -> Json:
    *fields, weekdays = cron.split()
    if not weekdays.startswith("*"):  # The operator knows no day 7.
        days = CronSim(cron, utc_now()).weekdays
        weekdays = ",".join(sorted({str(each % 7) for each in days if isinstance(each, int)}))
    spec = _backup_spec(site) | {
        "schedule": " ".join(["0", *fields, weekdays]),
        "backupOwnerReference": "cluster",
        "suspend": site.configuration.hibernated,
    }
    return site.build_manifest(names.SCHEDULED_BACKUP, site.name, spec=spec)


def poll_backup(site: InstanceSpec, name: str, live: LiveObjects) -> CompletedBackup | None:
    status = live.get(names.BACKUP, name).get("status", {})
    if status.get("phase") in ("failed", "walArchivingFailing", "invalid backup definition"):
        raise DriverError(status.get("error") or "The operator gave the backup up.")
    if status.get("phase") != "completed":
        return None
    assert site.store is not None
    server = server_name(site.data_id)
    folder = f"{site.store.root}/{server}/base/{status['backupId']}"
    return CompletedBackup(
        status["backupId"], [folder], {_SERVER_FACT: server, _FIRST_WAL_FACT: status["beginWal"]}
    )


def recovery_window(
    under: FolderLister, store: BucketFolder, backup: BackupManifest
) -> RecoveryWindow:
    if (first := segment_number(backup.facts.get(_FIRST_WAL_FACT, ""))) is None:
        return RecoveryWindow(None, complete=False)
    files = under(f"{store.root}/{backup.facts[_SERVER_FACT]}/wals")
    times = {each.key.rpartition("/")[2].removesuffix(".gz"): each.written_at for each in files}
    # The histories of timelines and backups, and partial segments, have a suffix of their own.
    whole = (name for name in sorted(times) if "." not in name)
    segments = {number: name for name in whole if (number := segment_number(name)) is not None}
    return compute_recovery_window(first, segments, times.__getitem__)


def prunable_archive_keys(
    bucket: Bucket, store: BucketFolder, needed: Sequence[BackupManifest], growing: str | None
) -> list[str]:
    keep_from: dict[str, int] = {}
    for each in needed:
        first, server = segment_number(each.facts[_FIRST_WAL_FACT]) or 0, each.facts[_SERVER_FACT]
        keep_from[server] = min(first, keep_from.get(server, first))
    if growing is not None:
        keep_from.setdefault(server_name(growing), 0)

    def is_unneeded(key: str) -> bool:
        server, _, rest = key.removeprefix(f"{store.root}/").partition("/")
        if not server.startswith("data-"):
            return False
        number = segment_number(key.rpartition("/")[2]) if rest.startswith("wals/") else None
        return server not in keep_from or (number is not None and number < keep_from[server])

    return [each.key for each in bucket.list_objects(store.root) if is_unneeded(each.key)]
