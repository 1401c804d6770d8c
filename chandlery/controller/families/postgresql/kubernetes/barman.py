"""Backups and the archive of WAL, as the Barman Cloud plugin takes them and lays them out."""

from collections.abc import Sequence

from cronsim import CronSim

from chandlery.adapters.s3 import Bucket
from chandlery.contract.meta import Json, utc_now
from chandlery.contract.names import digest
from chandlery.controller.families.postgresql.kubernetes import names
from chandlery.controller.families.postgresql.wal import number_of, reach_from
from chandlery.controller.planes.interface import DriverError, Reach
from chandlery.controller.planes.kubernetes.live import Live
from chandlery.controller.planes.kubernetes.site import KEY_ID, SECRET_KEY, Receipt, Site, Store
from chandlery.controller.planes.kubernetes.workload import Listing, Taken

_SERVER, _FIRST_WAL = "server", "firstWal"


def server_of(data_id: str) -> str:
    """Barman's name for one archive. New data must begin an archive of its own."""
    return f"data-{digest(data_id)}"


def object_store(site: Site, name: str, store: Store) -> Json:
    keys = {"accessKeyId": KEY_ID, "secretAccessKey": SECRET_KEY, "region": "region"}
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


def plugin(store_name: str, server: str) -> Json:
    parameters = {"barmanObjectName": store_name, "serverName": server}
    return {"name": names.PLUGIN, "parameters": parameters}


def origin_plugin(store_name: str, backup: Receipt) -> Json:
    return plugin(store_name, backup.facts[_SERVER])


def _request(site: Site) -> Json:
    return {
        "cluster": {"name": site.name},
        "method": "plugin",
        "pluginConfiguration": {"name": names.PLUGIN},
        "target": "primary",
    }


def backup(site: Site, name: str) -> Json:
    """Just as the schedule makes them: a Backup's spec cannot change."""
    return site.build_manifest(names.BACKUP, name, spec=_request(site))


def schedule(site: Site, cron: str) -> Json:
    *fields, weekdays = cron.split()
    if not weekdays.startswith("*"):  # The operator knows no day 7.
        days = CronSim(cron, utc_now()).weekdays
        weekdays = ",".join(sorted({str(each % 7) for each in days if isinstance(each, int)}))
    spec = _request(site) | {
        "schedule": " ".join(["0", *fields, weekdays]),
        "backupOwnerReference": "cluster",
        "suspend": site.configuration.hibernated,
    }
    return site.build_manifest(names.SCHEDULED_BACKUP, site.name, spec=spec)


def taken(site: Site, name: str, live: Live) -> Taken | None:
    status = live.get(names.BACKUP, name).get("status", {})
    if status.get("phase") in ("failed", "walArchivingFailing", "invalid backup definition"):
        raise DriverError(status.get("error") or "The operator gave the backup up.")
    if status.get("phase") != "completed":
        return None
    assert site.store is not None
    server = server_of(site.data_id)
    folder = f"{site.store.root}/{server}/base/{status['backupId']}"
    return Taken(status["backupId"], [folder], {_SERVER: server, _FIRST_WAL: status["beginWal"]})


def reach(under: Listing, store: Store, backup: Receipt) -> Reach:
    if (first := number_of(backup.facts.get(_FIRST_WAL, ""))) is None:
        return Reach(None, complete=False)
    files = under(f"{store.root}/{backup.facts[_SERVER]}/wals")
    times = {each.key.rpartition("/")[2].removesuffix(".gz"): each.written_at for each in files}
    # The histories of timelines and backups, and partial segments, have a suffix of their own.
    whole = (name for name in sorted(times) if "." not in name)
    segments = {number: name for name in whole if (number := number_of(name)) is not None}
    return reach_from(first, segments, times.__getitem__)


def unneeded(
    bucket: Bucket, store: Store, needed: Sequence[Receipt], growing: str | None
) -> list[str]:
    keep_from: dict[str, int] = {}
    for each in needed:
        first, server = number_of(each.facts[_FIRST_WAL]) or 0, each.facts[_SERVER]
        keep_from[server] = min(first, keep_from.get(server, first))
    if growing is not None:
        keep_from.setdefault(server_of(growing), 0)

    def is_unneeded(key: str) -> bool:
        server, _, rest = key.removeprefix(f"{store.root}/").partition("/")
        if not server.startswith("data-"):
            return False
        number = number_of(key.rpartition("/")[2]) if rest.startswith("wals/") else None
        return server not in keep_from or (number is not None and number < keep_from[server])

    return [each.key for each in bucket.list_objects(store.root) if is_unneeded(each.key)]
