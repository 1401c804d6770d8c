"""A local plane with no engines, whose backups and archive are files that a test writes."""

import time
from dataclasses import replace
from uuid import uuid4

from chandlery.adapters.home import Home
from chandlery.adapters.kube.builtin import opaque_secret
from chandlery.contract.kinds import ServiceBackup
from chandlery.contract.kinds.backup import BackupOrigin, BackupSpec
from chandlery.contract.meta import Metadata, NameRef
from chandlery.controller.planes.interface import BackupSource, EngineId
from chandlery.controller.planes.local.plane import LocalPlane
from chandlery.controller.planes.local.stores.locations import StoreLocations
from chandlery.controller.planes.local.stores.names import CopyNames
from chandlery.controller.planes.local.stores.settings import build_store_spec
from tests.helpers.waiting import eventually


def wal(number):
    return f"first/wals/{1:08X}{number:016X}"


class OneSecret:
    """Answers the only requests that the copier makes of a cluster."""

    def __init__(self, bucket):
        self.values = {
            "AWS_ACCESS_KEY_ID": bucket.key_id,
            "AWS_SECRET_ACCESS_KEY": f"{bucket.secret_key}\r\n",
        }

    def find(self, _, name, namespace):
        return opaque_secret({"name": name, "namespace": namespace, "uid": "1"}, self.values)

    def apply(self, manifest):
        self.applied = manifest


class Server:
    def __init__(self, folder, bucket, engine=None):
        self.home, self.bucket = Home(folder), bucket
        self.engine = engine or EngineId("shop", "orders", str(uuid4()))
        self.names = CopyNames(self.home, self.engine)
        self._status = None
        self.restart()

    def restart(self):
        self.plane = LocalPlane("local", self.home, [])
        self.plane.supervisor.stop_and_remove = lambda _: True  # No job ever runs here.
        self.copies = self.plane.backup_copies

    @property
    def status(self):
        spec = build_store_spec(self.bucket) if self.bucket else None
        cluster = self.bucket and OneSecret(self.bucket)
        self._status = self.copies.use_plane_store(cluster, spec, self._status)
        return self._status

    def until(self, check):
        def poll():
            assert self.status
            self.copies.poll()
            return check()

        return eventually(poll)

    def settle(self):
        """Waits until no task runs, and none starts."""

        def is_idle():
            time.sleep(0.05)
            self.copies.poll()
            copiers = [state.copier for state in self.copies._engines.values() if state.copier]
            return not any(copier.is_busy for copier in copiers)

        self.until(is_idle)

    def archive(self, name, content=b"changes"):
        (path := self.names.local_archive / name).parent.mkdir(parents=True, exist_ok=True)
        path.with_name(".new").write_bytes(content)
        return path.with_name(".new").rename(path)

    def back_up(self, name, content=b"rows"):
        (folder := self.plane.backup_path(self.engine, name)).mkdir(parents=True)
        (folder / "data").write_bytes(content)
        self.phase(name)

    def phase(self, name):
        spec = BackupSpec(
            service_ref=NameRef(name=self.engine.name),
            service_uid=self.engine.uid,
            origin=BackupOrigin.MANUAL,
            backup_name=name,
            plan_name="dev",
            data_plane="local",
        )
        metadata = Metadata(name=name, namespace=self.engine.namespace)
        copy = self.copies.copy_backup(ServiceBackup(metadata=metadata, spec=spec))
        return copy and copy.phase

    def until_stored(self, name):
        self.until(lambda: self.phase(name) == "Stored")

    def fetch(self, name):
        self.until(lambda: self.copies.fetch(BackupSource(self.engine, name, "")))

    def store(self, bucket):
        return StoreLocations(self.home).open_store(replace(bucket))

    def stored(self, bucket):
        """Lists the engine's files in a bucket."""
        folder = self.names.stored_folder
        names = (item.key for item in self.store(bucket).list_objects(folder))
        return {name.removeprefix(f"{folder}/") for name in names if not name.endswith(".folder")}
