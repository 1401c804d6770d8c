"""Sets, removes and takes over the backup store of the installation in a home."""

from dataclasses import dataclass

from pydantic import ValidationError

from chandlery.adapters.encrypted_store import EncryptedStore
from chandlery.adapters.home import Home
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import ClusterUnavailableError
from chandlery.adapters.polling import poll_until
from chandlery.adapters.recovery_key import RecoveryKey
from chandlery.adapters.s3 import Bucket
from chandlery.adapters.store_ownership import NotOwnerError, check_ownership, take_over
from chandlery.contract.errors import ChandleryError
from chandlery.contract.kinds.data_plane import BackupStoreStatus
from chandlery.controller.planes.local.stores import settings
from chandlery.controller.planes.local.stores.locations import StoreLocations
from chandlery.stack import control
from chandlery.stack.recovery.uploader import check_not_outdated

_CONTROLLER_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class RunningInstallation:
    home: Home
    cluster: Cluster
    plane: str

    def set_store(self, bucket: Bucket) -> list[str]:
        try:
            settings.build_store_spec(bucket)
        except ValidationError as error:
            field = error.errors()[0]["loc"][0]
            raise ChandleryError(f"--{field} is not valid. Check it for typing errors.") from None
        store, notes = EncryptedStore(bucket, get_recovery_key(self.home)), []
        store.check_access()
        try:
            check_ownership(store, self.home)
        except NotOwnerError as error:
            notes.append(str(error))
        before = StoreLocations(self.home).plane_bucket
        settings.set_plane_store(self.cluster, bucket, self.plane)
        if before and before.address != bucket.address:
            notes.append(f"What is in {before.address} stays there, and is no longer pruned.")
        if not poll_until(
            lambda: StoreLocations(self.home).plane_bucket == bucket,
            _CONTROLLER_TIMEOUT_SECONDS,
        ):
            notes.append("The controller has not taken the store up yet. Run `chandlery doctor`.")
        return [
            f"The store works. Backups are copied to {bucket.address}/{store.prefix}/, encrypted.",
            *notes,
            "",
            "The recovery key is:",
            "",
            f"    {store.key.text}",
            "",
            "Keep it away from this server, in a password manager for example, together with the",
            "store's address and keys. Without it, nobody can read the copies once this server is",
            "gone. With it and the store's keys, anybody can read every database.",
            "`chandlery backup-store key` prints it again.",
        ]

    def unset_store(self) -> str:
        settings.remove_plane_store(self.cluster, self.plane)
        return "Backups are now on this machine only. What the store holds stays there."

    def read_status(self) -> BackupStoreStatus:
        plane = settings.find_local_plane(self.cluster, self.plane)
        return plane.status.backup_store or BackupStoreStatus()


def connect(home: Home) -> RunningInstallation:
    state = _read_state(home)
    cluster = Cluster(home.kubeconfig("admin") if state["cluster"] == "embedded" else None)
    try:
        return RunningInstallation(
            home, cluster, settings.find_local_plane(cluster, state.get("plane")).name
        )
    except ClusterUnavailableError as error:
        raise ChandleryError(
            f"The installation in {home.root} does not answer. Start it, and try again."
        ) from error


def get_recovery_key(home: Home) -> RecoveryKey:
    _read_state(home)
    return RecoveryKey.of_home(home)


def take_over_store(home: Home) -> str:
    _read_state(home)
    if (locations := StoreLocations(home)).is_empty:
        raise ChandleryError("No backup store is set. Run `chandlery backup-store set` first.")
    if store := locations.plane_store():
        check_not_outdated(home, store)
    take_over(store, home)
    return "This home now owns the installation's backup stores. Any other stops writing to them."


def _read_state(home: Home) -> dict[str, str]:
    control.check_owner(home)
    if "cluster" not in (state := home.read_state()):
        raise ChandleryError(f"{home.root} holds no installation. Run `chandlery up` first.")
    return state
