"""Manages backups and the WAL archive through CloudNativePG's Barman Cloud plugin."""

from collections.abc import Sequence

from cronsim import CronSim

from chandlery.adapters.s3 import S3_ACCESS_KEY_ID, S3_SECRET_ACCESS_KEY, Bucket
from chandlery.contract.meta import Json, utc_now
from chandlery.contract.names import digest
from chandlery.controller.families.postgresql.kubernetes import names
from chandlery.controller.families.postgresql.wal import compute_recovery_window, segment_number
from chandlery.controller.planes.interface import DriverError, RecoveryWindow
from chandlery.controller.planes.kubernetes.instance_spec import (
    BackupManifest,
    BucketFolder,
    InstanceSpec,
)
from chandlery.controller.planes.kubernetes.live_objects import LiveObjects
from chandlery.controller.planes.kubernetes.workload import CompletedBackup, FolderLister

_SERVER_FACT, _FIRST_WAL_FACT = "server", "firstWal"


def server_name(data_id: str) -> str:
    """Returns Barman's name for one archive. New data must start an archive of its own."""
    return f"data-{digest(data_id)}"


def build_object_store(instance: InstanceSpec, name: str, store: BucketFolder) -> Json:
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
    sidecar = {"env": [{"name": key, "value": "when_required"} for key in checksums]}
    spec = {"configuration": configuration, "instanceSidecarConfiguration": sidecar}
    return instance.build_manifest(names.OBJECT_STORE, name, spec=spec)


def plugin_config(store_name: str, server: str) -> Json:
    parameters = {"barmanObjectName": store_name, "serverName": server}
    return {"name": names.BARMAN_PLUGIN, "parameters": parameters}


def origin_plugin_config(store_name: str, backup: BackupManifest) -> Json:
    return plugin_config(store_name, backup.facts[_SERVER_FACT])


def _backup_spec(instance: InstanceSpec) -> Json:
    return {
        "cluster": {"name": instance.name},
        "method": "plugin",
        "pluginConfiguration": {"name": names.BARMAN_PLUGIN},
        "target": "primary",
    }


def build_backup(instance: InstanceSpec, name: str) -> Json:
    """Builds a Backup identical to a scheduled one, because a Backup's spec is immutable."""
    return instance.build_manifest(names.BACKUP, name, spec=_backup_spec(instance))


def build_scheduled_backup(instance: InstanceSpec, cron: str) -> Json:
    *fields, weekdays = cron.split()
    if not weekdays.startswith("*"):  # The operator knows no day 7.
        days = CronSim(cron, utc_now()).weekdays
        weekdays = ",".join(sorted({str(day % 7) for day in days if isinstance(day, int)}))
    spec = _backup_spec(instance) | {
        "schedule": " ".join(["0", *fields, weekdays]),
        "backupOwnerReference": "cluster",
        "suspend": instance.configuration.hibernated,
    }
    return instance.build_manifest(names.SCHEDULED_BACKUP, instance.name, spec=spec)


def poll_backup(instance: InstanceSpec, name: str, live: LiveObjects) -> CompletedBackup | None:
    status = live.get(names.BACKUP, name).get("status", {})
    if status.get("phase") in ("failed", "walArchivingFailing", "invalid backup definition"):
        raise DriverError(status.get("error") or "The operator abandoned the backup.")
    if status.get("phase") != "completed":
        return None
    assert instance.store is not None
    server = server_name(instance.data_id)
    folder = f"{instance.store.root}/{server}/base/{status['backupId']}"
    facts = {_SERVER_FACT: server, _FIRST_WAL_FACT: status["beginWal"]}
    return CompletedBackup(status["backupId"], [folder], facts)


def recovery_window(
    list_folder: FolderLister, store: BucketFolder, backup: BackupManifest
) -> RecoveryWindow:
    if (first := segment_number(backup.facts.get(_FIRST_WAL_FACT, ""))) is None:
        return RecoveryWindow(None, complete=False)
    files = list_folder(f"{store.root}/{backup.facts[_SERVER_FACT]}/wals")
    times = {file.key.rpartition("/")[2].removesuffix(".gz"): file.written_at for file in files}
    # The histories of timelines and backups, and partial segments, have a suffix of their own.
    complete = (name for name in sorted(times) if "." not in name)
    segments = {number: name for name in complete if (number := segment_number(name)) is not None}
    return compute_recovery_window(first, segments, times.__getitem__)


def prunable_archive_keys(
    bucket: Bucket, store: BucketFolder, needed: Sequence[BackupManifest], live_data_id: str | None
) -> list[str]:
    keep_from: dict[str, int] = {}
    for backup in needed:
        first = segment_number(backup.facts[_FIRST_WAL_FACT]) or 0
        server = backup.facts[_SERVER_FACT]
        keep_from[server] = min(first, keep_from.get(server, first))
    if live_data_id is not None:
        keep_from.setdefault(server_name(live_data_id), 0)

    def is_unneeded(key: str) -> bool:
        server, _, rest = key.removeprefix(f"{store.root}/").partition("/")
        if not server.startswith("data-"):
            return False
        number = segment_number(key.rpartition("/")[2]) if rest.startswith("wals/") else None
        return server not in keep_from or (number is not None and number < keep_from[server])

    return [file.key for file in bucket.list_objects(store.root) if is_unneeded(file.key)]
